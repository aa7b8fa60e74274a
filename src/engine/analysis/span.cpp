#include "engine/analysis/span.hpp"

namespace taskscope {
namespace {

Ns weight_of(const StrandGraph& graph, const Weights& weights, NodeId node) {
    const StrandId strand = graph.strand_of(node);
    return strand ? weights[strand] : 0;
}

inline Ns observed_weight(const Process& process, StrandId strand) {
    return process.tasks.kind[process.strands.task[strand]] == TaskKind::Helper ? 0 : process.strands.weight_ns(strand);
}

std::uint64_t longest_chain(const RunGraph& graph) {
    const auto has_edges = [](const RunGraph::Part& part) {
        return part.process.tasks.predecessors.value_count() + part.process.tasks.end_predecessors.value_count() > 0;
    };
    if (graph.remote_predecessors.value_count() == 0 &&
        std::none_of(graph.parts().begin(), graph.parts().end(), has_edges)) {
        return std::any_of(graph.parts().begin(), graph.parts().end(),
                           [](const RunGraph::Part& part) {
                               for (const TaskId task : part.process.tasks.ids()) {
                                   if (part.process.tasks.counted(task)) return true;
                               }
                               return false;
                           })
                   ? 1
                   : 0;
    }
    Column<RunTask, std::uint32_t> depth(graph.task_count(), 0);
    std::uint32_t longest = 0;
    graph.for_each_in_order([&](RunNode node, const RunGraph::Part* part) {
        const StrandId strand = part != nullptr ? part->graph.strand_of(part->own(node)) : StrandId();
        if (!strand || !part->process.strands.has(strand, strand_flag::kStartsRun)) return;
        const TaskTable& tasks = part->process.tasks;
        const TaskId task = part->process.strands.task[strand];
        if (!tasks.counted(task)) return;
        std::uint32_t deepest = 0;
        for (const TaskId predecessor : tasks.predecessors[task]) {
            std::uint32_t& own = depth[part->task(predecessor)];
            if (tasks.kind[predecessor] == TaskKind::Join && own == 0) {
                for (const TaskId member : tasks.predecessors[predecessor])
                    own = std::max(own, depth[part->task(member)]);
            }
            deepest = std::max(deepest, own);
        }
        for (const RunTask remote : graph.remote_predecessors[part->task(task)])
            deepest = std::max(deepest, depth[remote]);
        longest = std::max(longest, depth[part->task(task)] = deepest + 1);
    });
    for (const RunGraph::Part& part : graph.parts()) {
        const TaskTable& tasks = part.process.tasks;
        for (const TaskId task : tasks.end_predecessors.value_count() > 0 ? tasks.ids() : IdRange<TaskId>()) {
            for (const TaskId predecessor : tasks.end_predecessors[task]) {
                if (tasks.counted(task)) longest = std::max(longest, depth[part.task(predecessor)] + 1);
            }
        }
    }
    return longest;
}

}  // namespace

Weights observed_weights(const Process& process) {
    return {process.strands.size(), [&](StrandId strand) { return observed_weight(process, strand); }};
}

Column<NodeId, Ns> heaviest_paths_from(const StrandGraph& graph, const Weights& weights, const DroppedWaits& dropped) {
    Column<NodeId, Ns> paths(graph.size(), 0);
    for (std::size_t place = graph.order.size(); place-- > 0;) {
        const NodeId node = graph.order[OrderId(place)];
        Ns rest_ns = 0;
        for (const NodeId successor : graph.successors[node]) {
            if (!is_dropped(graph, dropped, node, successor)) rest_ns = std::max(rest_ns, paths[successor]);
        }
        paths[node] = weight_of(graph, weights, node) + rest_ns;
    }
    return paths;
}

HeaviestPath heaviest_path(const StrandGraph& graph, const Weights& weights, const DroppedWaits& dropped) {
    const Column<NodeId, Ns> paths = heaviest_paths_from(graph, weights, dropped);
    if (paths.empty()) return {};
    NodeId node(static_cast<std::size_t>(std::max_element(paths.begin(), paths.end()) - paths.begin()));
    HeaviestPath path{paths[node]};
    PackedColumn<OrderId, StrandId>::Writer strands;
    while (paths[node] > 0) {
        const Ns weight_ns = weight_of(graph, weights, node);
        if (weight_ns > 0) strands.add(graph.strand_of(node));
        const Ns rest_ns = paths[node] - weight_ns;
        if (rest_ns == 0) break;
        const std::span<const NodeId> successors = graph.successors[node];
        node = *std::find_if(successors.begin(), successors.end(), [&](NodeId next) {
            return paths[next] == rest_ns && !is_dropped(graph, dropped, node, next);
        });
    }
    path.strands = strands.finish();
    return path;
}

Column<TaskId, Ns> slack_of_tasks(const Process& process, const StrandGraph& graph, const Weights& weights) {
    PackableColumn<NodeId, Ns> after;
    after.plain() = heaviest_paths_from(graph, weights);
    const Ns span_ns = after.size() == 0 ? 0 : *std::max_element(after.plain().begin(), after.plain().end());
    after.pack();
    Column<NodeId, Ns> before(graph.size());
    Column<TaskId, Ns> slack(process.tasks.size(), span_ns);
    for (const NodeId node : graph.order) {
        const Ns before_ns = before[node];
        const Ns through_ns = before_ns + weight_of(graph, weights, node);
        for (const NodeId successor : graph.successors[node])
            before[successor] = std::max(before[successor], through_ns);
        if (const StrandId strand = graph.strand_of(node)) {
            Ns& least_ns = slack[process.strands.task[strand]];
            least_ns = std::min(least_ns, span_ns - before_ns - after[node]);
        }
    }
    return slack;
}

WorkAndSpan work_and_span(const RunGraph& graph, bool with_depth) {
    WorkAndSpan result;
    for (const RunGraph::Part& part : graph.parts()) {
        for (const Thread& thread : part.process.threads) {
            Ns work_ns = 0;
            for (const StrandId strand : thread.strands) work_ns += observed_weight(part.process, strand);
            result.work_ns += work_ns;
            result.worker_work_ns += thread.worker ? work_ns : 0;
        }
    }
    result.span_ns = span_of(
        graph, [](const RunGraph::Part& part, StrandId strand) { return observed_weight(part.process, strand); });
    result.task_span_ns = span_of(graph, [](const RunGraph::Part& part, StrandId strand) {
        const bool of_thread = part.process.tasks.kind[part.process.strands.task[strand]] == TaskKind::Thread;
        return of_thread ? 0 : observed_weight(part.process, strand);
    });
    if (with_depth) result.depth = longest_chain(graph);
    return result;
}

}  // namespace taskscope
