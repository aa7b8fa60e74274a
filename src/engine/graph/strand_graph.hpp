// What had to come before what. Order on a worker, locks and commutative order are not edges.
//
// Nodes are the strands, under the same numbers, followed by weightless meeting points: tasks without a body, barriers,
// taskgroups, and the completion of a task that also waits for an event.
#pragma once

#include "base/countdowns.hpp"
#include "base/error.hpp"
#include "engine/graph/team_segment.hpp"

#include <map>

namespace taskscope {

using NodeId = Id<struct NodeTag>;
using OrderId = Id<struct OrderTag>;

inline NodeId node_of(StrandId strand) { return NodeId(strand.value); }

// A wait for all tasks, for all children or for a GPU, by the code that drives the program.
struct FullWait {
    NodeId join;  // its edge to the strand after `before` is all that the wait adds to the graph
    StrandId before;
    WaitKind kind = WaitKind::All;
};

struct StrandGraph {
    std::size_t strand_count = 0;
    Grouped<NodeId, NodeId> successors;
    Countdowns<NodeId> predecessor_count;
    PackedColumn<OrderId, NodeId> order;  // every node after its predecessors
    PackableColumn<TaskId, NodeId> start;
    PackableColumn<TaskId, NodeId> done;
    PackableColumn<StrandId, TaskId> spawned;  // the last task that each strand's end submitted, if any
    std::vector<FullWait> full_waits;
    std::vector<TeamSegment> segments;
    // The strands in which a runtime's own thread hands on the data of a message, with the task that held it. That
    // thread only polls, so each follows its message and not the strand before it.
    std::map<StrandId, TaskId> deliveries;

    // In the observed run: when each node could have started, and which predecessor was the last to allow it.
    PackableColumn<NodeId, Ns> ready_ns;
    PackableColumn<NodeId, NodeId> blocker;
    std::uint64_t backward_edges = 0;  // a strand began before a predecessor ended

    std::size_t size() const { return predecessor_count.size(); }
    bool delivers(StrandId strand) const { return deliveries.contains(strand); }
    // None for a meeting point.
    StrandId strand_of(NodeId node) const { return node.value < strand_count ? StrandId(node.value) : StrandId(); }
    Ns finish_ns(const Process& process, NodeId node) const {
        return node.value < strand_count ? process.strands.end_ns[StrandId(node.value)] : ready_ns[node];
    }
    // The strand that made `node` ready, looking through meeting points.
    StrandId blocking_strand(NodeId node) const;
};

Available<StrandGraph> build_strand_graph(const Process& process);

}  // namespace taskscope
