// Work and span: what bounds any schedule of these tasks with these durations.
#pragma once

#include "engine/analysis/weights.hpp"
#include "engine/graph/run_graph.hpp"

namespace taskscope {

// Each strand's wall time; nothing for the runtime's own helper tasks.
Weights observed_weights(const Process& process);

// The joins of full waits that a what-if leaves out, sorted.
using DroppedWaits = std::vector<NodeId>;

inline void drop_waits(std::span<const NodeId> joins, DroppedWaits& dropped) {
    dropped.insert(dropped.end(), joins.begin(), joins.end());
    std::ranges::sort(dropped);
    dropped.erase(std::unique(dropped.begin(), dropped.end()), dropped.end());
}

inline bool is_dropped(const StrandGraph& graph, const DroppedWaits& dropped, NodeId from, NodeId to) {
    return !graph.strand_of(from) && graph.strand_of(to) && std::binary_search(dropped.begin(), dropped.end(), from);
}

// For each node, the heaviest path that starts with it.
Column<NodeId, Ns> heaviest_paths_from(const StrandGraph& graph, const Weights& weights,
                                       const DroppedWaits& dropped = {});

struct HeaviestPath {
    Ns weight_ns = 0;
    PackedColumn<OrderId, StrandId> strands;  // in order; weightless ones left out
};

HeaviestPath heaviest_path(const StrandGraph& graph, const Weights& weights, const DroppedWaits& dropped = {});

// For each task: by how much it could grow before the span does.
Column<TaskId, Ns> slack_of_tasks(const Process& process, const StrandGraph& graph, const Weights& weights);

struct WorkAndSpan {
    Ns work_ns = 0;
    Ns worker_work_ns = 0;  // leaves out threads that cannot run tasks
    Ns span_ns = 0;
    Ns task_span_ns = 0;      // leaves out the code of threads outside tasks and regions
    std::uint64_t depth = 0;  // tasks on the longest chain of dependencies
};

WorkAndSpan work_and_span(const RunGraph& graph, bool with_depth);

// The heaviest path through the run. `weight_of(part, strand)` gives each strand's weight.
template <typename WeightOf>
Ns span_of(const RunGraph& graph, WeightOf weight_of) {
    Column<RunNode, Ns> before_ns(graph.node_count());
    Ns span_ns = 0;
    graph.for_each_in_order([&](RunNode node, const RunGraph::Part* part) {
        const StrandId strand = part != nullptr ? part->graph.strand_of(part->own(node)) : StrandId();
        const Ns through_ns = before_ns[node] + (strand ? weight_of(*part, strand) : 0);
        span_ns = std::max(span_ns, through_ns);
        graph.for_each_successor(node, part,
                                 [&](RunNode next) { before_ns[next] = std::max(before_ns[next], through_ns); });
    });
    return span_ns;
}

}  // namespace taskscope
