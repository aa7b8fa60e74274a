#include "engine/analysis/span.hpp"

#include "base/frontier.hpp"
#include "base/parallel.hpp"

namespace taskscope {
namespace {

Ns weight_of(const StrandGraph& graph, const Weights& weights, NodeId node) {
    const StrandId strand = graph.strand_of(node);
    return strand ? weights[strand] : 0;
}

inline Ns observed_weight(const Process& process, StrandId strand) {
    return process.tasks.kind[process.strands.task[strand]] == TaskKind::Helper ? 0 : process.strands.weight_ns(strand);
}

std::uint64_t longest_chain(const Process& process, const StrandGraph& graph) {
    const TaskTable& tasks = process.tasks;
    Column<TaskId, std::uint32_t> depth(tasks.size(), 0);
    const auto deepest_before = [&](TaskId task) {
        std::uint32_t deepest = 0;
        for (const TaskId predecessor : tasks.predecessors[task]) {
            if (tasks.kind[predecessor] == TaskKind::Join && depth[predecessor] == 0) {
                for (const TaskId member : tasks.predecessors[predecessor])
                    depth[predecessor] = std::max(depth[predecessor], depth[member]);
            }
            deepest = std::max(deepest, depth[predecessor]);
        }
        return deepest;
    };
    const bool independent = tasks.predecessors.value_count() + tasks.end_predecessors.value_count() == 0;
    std::uint32_t longest = 0;
    for (const NodeId node : graph.order) {
        const StrandId strand = graph.strand_of(node);
        if (!strand || !process.strands.has(strand, strand_flag::kStartsRun)) continue;
        const TaskId task = process.strands.task[strand];
        if (tasks.counted(task)) longest = std::max(longest, depth[task] = deepest_before(task) + 1);
        if (longest == 1 && independent) return longest;
    }
    for (const TaskId task : tasks.end_predecessors.value_count() > 0 ? tasks.ids() : IdRange<TaskId>()) {
        for (const TaskId predecessor : tasks.end_predecessors[task]) {
            if (tasks.counted(task)) longest = std::max(longest, depth[predecessor] + 1);
        }
    }
    return longest;
}

WorkAndSpan weigh_paths(const Process& process, const StrandGraph& graph) {
    WorkAndSpan result;
    struct Paths {
        Ns any_ns = 0;
        Ns tasks_only_ns = 0;
    };
    Frontier<NodeId, Paths> before(graph.size());
    for (const NodeId node : graph.order) {
        Paths through = before.take(node);
        if (const StrandId strand = graph.strand_of(node)) {
            const Ns weight_ns = observed_weight(process, strand);
            result.work_ns += weight_ns;
            through.any_ns += weight_ns;
            if (process.tasks.kind[process.strands.task[strand]] != TaskKind::Thread)
                through.tasks_only_ns += weight_ns;
        }
        for (const NodeId successor : graph.successors[node]) {
            Paths& next = before[successor];
            next = {std::max(next.any_ns, through.any_ns), std::max(next.tasks_only_ns, through.tasks_only_ns)};
        }
        result.span_ns = std::max(result.span_ns, through.any_ns);
        result.task_span_ns = std::max(result.task_span_ns, through.tasks_only_ns);
    }
    result.worker_work_ns = result.work_ns;
    for (const Thread& thread : process.threads) {
        if (thread.worker) continue;
        for (const StrandId strand : thread.strands) result.worker_work_ns -= observed_weight(process, strand);
    }
    return result;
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
    Frontier<NodeId, Ns> before(graph.size());
    Column<TaskId, Ns> slack(process.tasks.size(), span_ns);
    for (const NodeId node : graph.order) {
        const Ns before_ns = before.take(node);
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

WorkAndSpan work_and_span(const Process& process, const StrandGraph& graph, bool with_depth) {
    if (!with_depth) return weigh_paths(process, graph);
    WorkAndSpan result;
    std::uint64_t depth = 0;
    in_parallel([&] { result = weigh_paths(process, graph); }, [&] { depth = longest_chain(process, graph); });
    result.depth = depth;
    return result;
}

}  // namespace taskscope
