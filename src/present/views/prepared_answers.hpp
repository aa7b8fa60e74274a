// What a report holds of these views. Each key is a question and the values of its parameters, with spaces between.
#pragma once

#include <set>

#include "present/views/surroundings.hpp"

namespace taskscope::views {

// Adds the source files that it quotes to `quoted`.
void write_prepared_answers(JsonWriter& json, Runs runs, const TraceView& view, const Surroundings& surroundings,
                            std::set<std::string>& quoted);

}  // namespace taskscope::views
