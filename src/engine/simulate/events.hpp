// The clock of a replay, which its processes share.
#pragma once

#include <queue>

#include "engine/graph/run_graph.hpp"

namespace taskscope {

using WorkerId = Id<struct SimulatedWorkerTag>;

// A strand ends, or a thread starts with it; without a strand, a worker wakes up.
struct ReplayEvent {
    Ns time_ns = 0;
    std::uint32_t part = 0;
    StrandId strand;
    WorkerId worker;

    bool operator>(const ReplayEvent& other) const {
        if (time_ns != other.time_ns) return time_ns > other.time_ns;
        return std::tie(part, strand.value, worker.value) >
               std::tie(other.part, other.strand.value, other.worker.value);
    }
};

struct ReplayClock {
    Ns now_ns = 0;
    std::priority_queue<ReplayEvent, std::vector<ReplayEvent>, std::greater<>> events;
    std::vector<RunNode> finished;  // at this instant, of the nodes that have links
};

}  // namespace taskscope
