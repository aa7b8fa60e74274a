// What the ranks of a job that does not get on are waiting for.
#pragma once

#include <map>

#include "trace/model/communication.hpp"

namespace taskscope {

// Ranks that are stopped in the midst of a run are often in a call, but not for this long.
inline constexpr Ns kShortestHangNs = 200'000'000;

using BlockedRanks = std::map<std::int32_t, BlockedCall>;

// "MPI_Recv for rank 1, tag 7, at main (ring.c:20)"
std::string describe(const BlockedCall& call);
// Ranks of which each waits for the next, and the last for the first; empty if there are none.
std::vector<std::int32_t> cycle_among(const BlockedRanks& blocked);
// "0 -> 1 -> 0"
std::string describe_cycle(const std::vector<std::int32_t>& cycle);

}  // namespace taskscope
