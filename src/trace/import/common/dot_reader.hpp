// Graphviz's language, as far as task graphs use it: nodes, chains of edges, and subgraphs as mere brackets.
#pragma once

#include <functional>

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import {

struct DotStatement {
    std::vector<std::string> nodes;  // one, or a chain of edges
    std::vector<std::pair<std::string, std::string>> attributes;
    std::size_t line = 0;

    std::string_view attribute(std::string_view name) const;
};

bool is_dot(std::string_view head);

// Throws InputError. A file that is cut off is noted in the draft.
void read_dot(InputFile& file, Draft& draft, const std::function<void(const DotStatement&)>& visit);

}  // namespace taskscope::import
