// The viewer's questions, apart from HTTP.
#pragma once

#include <map>

#include "present/views/surroundings.hpp"

namespace taskscope::server {

using Parameters = std::multimap<std::string, std::string>;

// JSON, or nothing if there is no such question. Throws UsageError for bad parameters, and InputError for a task or
// kernel that the trace lacks.
std::optional<std::string> answer(Runs runs, const views::Surroundings& surroundings, const std::string& question,
                                  const Parameters& parameters);

}  // namespace taskscope::server
