// Skims a long run for what the viewer shows first.
#pragma once

#include <optional>

#include "present/timeline/outline.hpp"

namespace taskscope::cli {

// Nothing unless it is one process of ours that would take seconds to analyse. `chosen` has indexes of processes, or is
// empty for all. Throws InputError.
std::optional<Outline> outline_of_long_run(const std::string& path, const std::vector<std::size_t>& chosen);

}  // namespace taskscope::cli
