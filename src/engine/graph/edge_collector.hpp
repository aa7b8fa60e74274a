// Lists the edges of the strand graph.
#pragma once

#include "engine/graph/strand_graph.hpp"

namespace taskscope {

struct NodeEdge {
    NodeId from;
    NodeId to;
};

// In pieces, since their number is not known beforehand.
using NodeEdges = std::vector<BigVector<NodeEdge>>;

// Also fills in the graph's `start`, `done`, `spawned`, `full_waits` and `segments`, and sizes `predecessor_count`.
NodeEdges collect_edges(const Process& process, StrandGraph& graph);

}  // namespace taskscope
