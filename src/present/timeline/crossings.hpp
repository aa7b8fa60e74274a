// The edges between tasks of different processes, whether a message or the trace itself states them.
#pragma once

#include "engine/graph/run_graph.hpp"

namespace taskscope {

struct Crossing {
    std::uint32_t receiver = 0;  // indexes of processes in the trace
    TaskId consumer;
    std::uint32_t sender = 0;
    TaskId producer;
    std::optional<std::uint64_t> bytes;  // of all the messages from the one task to the other
};

// Each pair of tasks once, in order of receiver and consumer.
std::vector<Crossing> crossings_of(const Trace& trace, std::span<const MessageEdge> message_edges);

}  // namespace taskscope
