// Lists the edges of the strand graph.
#pragma once

#include "graph/strand_graph.hpp"

namespace taskscope {

struct NodeEdge {
    NodeId from;
    NodeId to;
};

// Also fills in the graph's `start`, `done`, `spawned`, `full_waits` and `segments`, and sizes `predecessor_count`.
BigVector<NodeEdge> collect_edges(const Process& process, StrandGraph& graph);

}  // namespace taskscope
