#include "graph/strand_graph.hpp"

#include "base/parallel.hpp"
#include "graph/edge_collector.hpp"

namespace taskscope {
namespace {

// Cores' cycle counters agree only so well, and the counter is read without a fence.
constexpr Ns kClockErrorNs = 1000;

class ObservedTimes {
public:
    ObservedTimes(const Process& process, StrandGraph& graph)
        : process_(process), strands_(process.strands), graph_(graph) {}

    // A node is never ready before its task was submitted, or while its thread is inside the runtime.
    void set_floors() {
        const TaskTable& tasks = process_.tasks;
        graph_.ready_ns.assign(graph_.size(), 0);
        graph_.blocker.resize(graph_.size());
        for (const TaskId task : tasks.ids()) {
            const NodeId start = graph_.start[task];
            const bool never_ran = tasks.kind[task] == TaskKind::Explicit && !tasks.first_strand[task];
            graph_.ready_ns[start] =
                never_ran && !process_.health.unfinished.empty() ? process_.duration_ns : tasks.submit_ns[task];
            if (tasks.creator[task]) graph_.blocker[start] = node_of(tasks.creator[task]);
        }
        for (const RemoteEdge& edge : process_.remote_edges) {
            Ns& ready_ns = graph_.ready_ns[graph_.start[edge.successor]];
            ready_ns = std::max(ready_ns, std::min(edge.released_ns, process_.begin_ns(edge.successor)));
        }
        for (const StrandId strand : strands_.ids()) {
            if (!strands_.has(strand, strand_flag::kRuntimeAfter)) continue;
            const StrandId next = strands_.next[strand];
            graph_.ready_ns[node_of(next)] = strands_.begin_ns[next];
            graph_.blocker[node_of(next)] = node_of(strand);
        }
    }

    // False if the edges form a cycle.
    bool propagate() {
        Column<NodeId, std::uint32_t> waiting = graph_.predecessor_count;
        BigVector<NodeId>& order = graph_.order;
        order.reserve(graph_.size());
        std::vector<NodeId> free;
        for (const NodeId root : waiting.ids()) {
            if (graph_.predecessor_count[root] == 0) free.push_back(root);
            while (!free.empty()) {
                const NodeId node = free.back();
                free.pop_back();
                order.push_back(node);
                const Ns finish_ns = settle(node);
                for (const NodeId successor : graph_.successors[node]) {
                    offer(successor, node, finish_ns);
                    if (--waiting[successor] == 0) free.push_back(successor);
                }
            }
        }
        return order.size() == graph_.size();
    }

private:
    Ns settle(NodeId node) {
        const StrandId strand = graph_.strand_of(node);
        Ns& ready_ns = graph_.ready_ns[node];
        if (!strand) return ready_ns;
        if (ready_ns > strands_.begin_ns[strand] + kClockErrorNs) ++graph_.backward_edges;
        ready_ns = std::min(ready_ns, strands_.begin_ns[strand]);
        return strands_.end_ns[strand];
    }

    bool submits(NodeId node) const {
        const StrandId strand = graph_.strand_of(node);
        return strand && graph_.spawned[strand];
    }

    // Ties go to a dependency rather than a submission, then to the lowest number.
    void offer(NodeId node, NodeId predecessor, Ns finish_ns) {
        Ns& ready_ns = graph_.ready_ns[node];
        if (finish_ns < ready_ns) return;
        NodeId& blocker = graph_.blocker[node];
        if (finish_ns > ready_ns || !blocker ||
            std::pair(submits(predecessor), predecessor) < std::pair(submits(blocker), blocker)) {
            blocker = predecessor;
        }
        ready_ns = finish_ns;
    }

    const Process& process_;
    const StrandTable& strands_;
    StrandGraph& graph_;
};

}  // namespace

StrandId StrandGraph::blocking_strand(NodeId node) const {
    NodeId found = blocker[node];
    while (found && !strand_of(found)) found = blocker[found];
    return found ? strand_of(found) : StrandId();
}

Available<StrandGraph> build_strand_graph(const Process& process) {
    if (process.health.intact_until_ns != kNever) return Unavailable{"the trace has a gap: " + process.health.gap};
    if (!process.unobserved.times.empty()) return Unavailable{process.unobserved.times};
    if (!process.unobserved.edges.empty()) return Unavailable{process.unobserved.edges};
    if (process.worker_count() == 0) return Unavailable{"no worker was observed"};
    StrandGraph graph;
    graph.strand_count = process.strands.size();
    ObservedTimes times(process, graph);
    {
        const BigVector<NodeEdge> edges = collect_edges(process, graph);
        const auto each_edge = [&](auto emit) {
            for (const NodeEdge& edge : edges) emit(edge.from, edge.to);
        };
        in_parallel(
            [&] {
                graph.successors = {graph.size(), each_edge};
            },
            [&] {
                each_edge([&](NodeId /*from*/, NodeId to) { ++graph.predecessor_count[to]; });
                times.set_floors();
            });
    }
    if (!times.propagate()) return Unavailable{"the recorded dependencies form a cycle"};
    return graph;
}

}  // namespace taskscope
