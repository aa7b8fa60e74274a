#include "engine/graph/strand_graph.hpp"

#include "base/parallel.hpp"
#include "engine/graph/edge_collector.hpp"

namespace taskscope {
namespace {

// Cores' cycle counters agree only so well, and the counter is read without a fence.
constexpr Ns kClockErrorNs = 1000;

// Sets the graph's order, and returns the meeting points in it. It leaves out the nodes of a cycle.
BigVector<NodeId> put_in_order(StrandGraph& graph) {
    Countdowns<NodeId> waiting = graph.predecessor_count;  // marked once in the order
    decltype(graph.order)::Writer order;
    BigVector<NodeId> meeting_points;
    BigVector<NodeId> free;  // some may have been taken since
    const auto is_free = [&](NodeId node) { return waiting.is_zero(node) && !waiting.marked(node); };
    const auto take = [&](NodeId node) {
        waiting.mark(node);
        order.add(node);
        if (!graph.strand_of(node)) meeting_points.push_back(node);
        if (!free.empty() && waiting.marked(free.back())) free.pop_back();
        for (const NodeId successor : graph.successors[node]) {
            if (waiting.lower(successor) && successor != node + 1) free.push_back(successor);
        }
    };
    for (const NodeId root : waiting.ids()) {
        if (is_free(root)) free.push_back(root);
        while (!free.empty()) {
            NodeId node = free.back();
            free.pop_back();
            // It follows a thread for as long as it can, so that a walk in this order reads memory in a row.
            for (; node.value < graph.size() && is_free(node); node = node + 1) take(node);
        }
    }
    graph.order = order.finish();
    return meeting_points;
}

class ObservedTimes {
public:
    ObservedTimes(const Process& process, StrandGraph& graph)
        : process_(process),
          strands_(process.strands),
          graph_(graph),
          ready_ns_(graph.ready_ns.plain()),
          blocker_(graph.blocker.plain()) {}

    // A node is never ready before its task was submitted, or while its thread is inside the runtime.
    void set_floors() {
        const TaskTable& tasks = process_.tasks;
        ready_ns_.assign(graph_.size(), 0);
        blocker_.resize(graph_.size());
        const bool cut_short = !process_.health.unfinished.empty();
        for (const TaskId task : tasks.ids()) {
            const NodeId start = graph_.start[task];
            const bool never_ran = cut_short && tasks.kind[task] == TaskKind::Explicit && !tasks.first_strand[task];
            const StrandId creator = tasks.creator[task];
            if (creator) blocker_[start] = node_of(creator);
            // A wait that submits probes as it goes is not held up by them, but by what they find.
            if (creator && tasks.kind[task] == TaskKind::Probe && !process_.waits_after(creator).empty()) continue;
            ready_ns_[start] = never_ran ? process_.duration_ns : tasks.submit_ns[task];
        }
        for (const RemoteEdge& edge : process_.remote_edges) {
            Ns& ready_ns = ready_ns_[graph_.start[edge.successor]];
            ready_ns = std::max(ready_ns, std::min(edge.released_ns, process_.begin_ns(edge.successor)));
        }
        for (const StrandId strand : strands_.ids()) {
            if (!strands_.has(strand, strand_flag::kRuntimeAfter)) continue;
            const StrandId next = strands_.next[strand];
            ready_ns_[node_of(next)] = strands_.begin_ns[next];
            blocker_[node_of(next)] = node_of(strand);
        }
    }

    // Their ends are known, so these need no order.
    void pass_on_strands() {
        for (const StrandId strand : strands_.ids()) pass_on(node_of(strand), strands_.end_ns[strand]);
    }

    void finish(const BigVector<NodeId>& meeting_points) {
        for (const NodeId node : meeting_points) pass_on(node, ready_ns_[node]);
        const auto settle = [&] {
            const Ns error_ns = process_.devices.used() ? kDeviceClockErrorNs : kClockErrorNs;
            for (const StrandId strand : strands_.ids()) {
                Ns& ready_ns = ready_ns_[node_of(strand)];
                const Ns begin_ns = strands_.begin_ns[strand];
                if (ready_ns > begin_ns + error_ns) ++graph_.backward_edges;
                ready_ns = std::min(ready_ns, begin_ns);
            }
            graph_.ready_ns.pack();
        };
        in_parallel(settle, [&] { graph_.blocker.pack(); });
    }

private:
    void pass_on(NodeId node, Ns finish_ns) {
        for (const NodeId successor : graph_.successors[node]) offer(successor, node, finish_ns);
    }

    bool submits(NodeId node) const {
        const StrandId strand = graph_.strand_of(node);
        return strand && graph_.spawned[strand];
    }

    // Ties go to a dependency rather than a submission, then to the lowest number.
    void offer(NodeId node, NodeId predecessor, Ns finish_ns) {
        Ns& ready_ns = ready_ns_[node];
        NodeId& blocker = blocker_[node];
        if (finish_ns < ready_ns) return;
        if (finish_ns > ready_ns || !blocker ||
            (predecessor != blocker &&
             std::pair(submits(predecessor), predecessor) < std::pair(submits(blocker), blocker))) {
            blocker = predecessor;
        }
        ready_ns = finish_ns;
    }

    const Process& process_;
    const StrandTable& strands_;
    StrandGraph& graph_;
    Column<NodeId, Ns>& ready_ns_;
    Column<NodeId, NodeId>& blocker_;
};

void link_nodes(const Process& process, StrandGraph& graph) {
    const NodeEdges edges = collect_edges(process, graph);
    in_parallel([&] { graph.spawned.pack(); }, [&] { graph.start.pack(); }, [&] { graph.done.pack(); });
    const auto each_edge = [&](auto emit) {
        for (const BigVector<NodeEdge>& piece : edges) {
            for (const NodeEdge& edge : piece) emit(edge.from, edge.to);
        }
    };
    in_parallel(
        [&] {
            graph.successors = {graph.size(), each_edge};
        },
        [&] { each_edge([&](NodeId /*from*/, NodeId to) { graph.predecessor_count.raise(to); }); });
}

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
    link_nodes(process, graph);
    ObservedTimes times(process, graph);
    BigVector<NodeId> meeting_points;
    in_parallel(
        [&] {
            times.set_floors();
            times.pass_on_strands();
        },
        [&] { meeting_points = put_in_order(graph); });
    if (graph.order.size() != graph.size()) return Unavailable{"the recorded dependencies form a cycle"};
    times.finish(meeting_points);
    return graph;
}

}  // namespace taskscope
