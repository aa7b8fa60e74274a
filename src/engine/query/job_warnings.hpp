// What a reader must know before trusting the figures between ranks.
#pragma once

#include "engine/query/summary.hpp"

namespace taskscope {

std::vector<std::string> job_warnings(const Summary& summary, const JobSummary& job);

// The fit of each clock but the first, with the first process that is on it.
std::vector<std::pair<const Process*, ClockFit>> fitted_clocks(const Trace& trace);

}  // namespace taskscope
