// The graph of a whole run: the strand graph of each process, and the links between them. One process is the case of
// one part and no links.
//
// Nodes and tasks are numbered one process after another. The points at which ranks meet in collectives come last.
#pragma once

#include "engine/graph/strand_graph.hpp"
#include "trace/model/succession.hpp"

namespace taskscope {

using RunNode = Id<struct RunNodeTag>;
using RunTask = Id<struct RunTaskTag>;

enum class LinkKind : std::uint8_t {
    Message,
    Collective,
    Succession,  // from a process to the one that took its place
    // The rest held in this run, and need not on another network. So they are replayed, but are no part of the span.
    LateReceiver,
    LateMember,  // of a collective whose pattern the trace does not tell
    Joining      // MPI_Init and MPI_Finalize
};

struct Link {
    RunNode from;
    RunNode to;
    LinkKind kind = LinkKind::Message;

    bool is_necessary() const { return kind <= LinkKind::Succession; }
};

// From the task that wrote a message's data to one that uses it.
struct MessageEdge {
    std::uint32_t sender = 0;
    TaskId producer;
    std::uint32_t receiver = 0;
    TaskId consumer;
    std::size_t message = 0;  // its index in the trace
};

class RunGraph {
public:
    struct Part {
        const Process& process;
        const StrandGraph& graph;
        std::size_t index = 0;  // of the process in its trace
        Ns offset_ns = 0;       // of its start in the run
        std::size_t first_node = 0;
        std::size_t first_task = 0;

        RunNode node(NodeId own) const { return RunNode(first_node + own.value); }
        RunTask task(TaskId own) const { return RunTask(first_task + own.value); }
        NodeId own(RunNode node) const { return NodeId(node.value - first_node); }
    };

    RunGraph() = default;
    RunGraph(const Process& process, const StrandGraph& graph) { add_part(process, graph, 0, 0); }

    // Parts come first, then meeting points, each after those that lead to it; then `set_links`.
    void add_part(const Process& process, const StrandGraph& graph, std::size_t index, Ns offset_ns);
    RunNode add_meeting_point() { return RunNode(node_count_++); }
    // False if they close a cycle.
    bool set_links(const BigVector<Link>& links);

    const std::vector<Part>& parts() const { return parts_; }
    // Null for a meeting point.
    const Part* part_of(RunNode node) const;
    // The process that it follows, or null.
    const Part* predecessor_of(const Part& part) const;
    std::size_t node_count() const { return node_count_; }
    std::size_t task_count() const { return task_count_; }
    RunNode first_meeting_point() const { return RunNode(part_node_count_); }
    const Grouped<RunNode, Link>& links() const { return links_; }
    // When the last of the links to a node let it go in the observed run, in its process's own time.
    std::optional<Ns> released_ns(const Part& part, NodeId node) const;

    // Calls `visit(node, part)` for each node, after those that must come before it. `part` is null for a meeting
    // point.
    template <typename Visit>
    void for_each_in_order(Visit visit) const {
        for (const RunNode node : order_) visit(node, part_of(node));
        for (const Part& part : order_.empty() ? std::span(parts_) : std::span<const Part>()) {
            for (const NodeId node : part.graph.order) visit(part.node(node), &part);
        }
    }

    // Those that must come after it.
    template <typename Visit>
    void for_each_successor(RunNode node, const Part* part, Visit visit) const {
        for (const NodeId next : part != nullptr ? part->graph.successors[part->own(node)] : std::span<const NodeId>())
            visit(part->node(next));
        for (const Link& link : links_[node]) {
            if (link.is_necessary()) visit(link.to);
        }
    }

    Succession succession;  // by the processes' indexes
    Grouped<RunTask, RunTask> remote_predecessors;
    std::vector<MessageEdge> message_edges;  // one may be there twice
    std::uint64_t message_edge_count = 0;

private:
    std::vector<Part> parts_;
    std::size_t part_node_count_ = 0;
    std::size_t node_count_ = 0;
    std::size_t task_count_ = 0;
    // These are empty without links.
    Grouped<RunNode, Link> links_;
    BigVector<RunNode> order_;
    Column<RunNode, Ns> released_ns_;
};

}  // namespace taskscope
