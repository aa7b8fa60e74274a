// The strand graphs of all ranks, joined by their messages and collectives. It needs the whole trace in memory.
#pragma once

#include "engine/analysis/span.hpp"

namespace taskscope {

// From the task that wrote a message's data to one that uses it.
struct MessageEdge {
    std::uint32_t sender = 0;
    TaskId producer;
    std::uint32_t receiver = 0;
    TaskId consumer;
};

struct WholeGraph {
    Ns span_ns = 0;
    Ns task_span_ns = 0;
    std::uint64_t depth = 0;
    std::uint64_t edges_between_ranks = 0;   // from the task that wrote a message's data to each that uses it
    std::vector<MessageEdge> message_edges;  // those edges; one may be there twice
};

// `graphs` has an entry for each process, which is null for one that takes no part.
Available<WholeGraph> join_graphs(const Trace& trace, std::span<const StrandGraph* const> graphs);

}  // namespace taskscope
