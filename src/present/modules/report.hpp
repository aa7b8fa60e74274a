// What modules add to the summary.
#pragma once

#include "present/json/json_writer.hpp"
#include "present/text/page.hpp"

namespace taskscope::modules {

struct Report {
    struct Statistic {
        std::string name;
        double value = 0;
        std::string unit;
    };

    std::string name;
    std::string description;
    std::vector<Statistic> statistics;
    std::vector<std::string> texts;
};

void write_fields(JsonWriter& json, const std::vector<Report>& reports);
void write_text(Page& page, const std::vector<Report>& reports);

}  // namespace taskscope::modules
