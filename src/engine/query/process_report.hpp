// What a summary needs of a process once its tables are gone, as a parcel for the leader of a team.
#pragma once

#include "engine/query/summary.hpp"

namespace taskscope {

std::string pack_report(const ProcessAnalysis& analysis);

// Fills in `process`, which the result refers to.
std::unique_ptr<ProcessAnalysis> unpack_report(std::string parcel, Process& process);

}  // namespace taskscope
