// Charges each wait between ranks to the delay that caused it. The two ranks are compared since they last synchronised:
// the late one's extra work takes its share of the wait, and the share in which it was itself waiting is passed on.
#pragma once

#include "engine/graph/run_graph.hpp"
#include "engine/job/stalls.hpp"

namespace taskscope {

struct RankDelay {
    std::int32_t rank = kNoRank;
    std::string place;  // in words
    Ns caused_ns = 0;   // of waiting, summed over the ranks
};

struct Delays {
    static constexpr std::size_t kMaxPlaces = 10;

    std::map<std::int32_t, Ns> by_rank_ns;
    std::vector<RankDelay> places;  // worst first
};

Delays find_delays(const Trace& trace, const RunGraph& graph, const StallsByRank& stalls);
// A sentence to follow others, or nothing. It is about that rank, or without one about the worst.
std::string describe_worst(const Delays& delays, std::int32_t rank = kNoRank);

}  // namespace taskscope
