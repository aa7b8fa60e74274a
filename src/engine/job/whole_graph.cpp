#include "engine/job/whole_graph.hpp"

#include <memory>
#include <utility>

#include "engine/job/footings.hpp"

namespace taskscope {
namespace {

// Nodes and tasks of all processes, numbered one process after another. Collectives add nodes at the end.
using Node = Id<struct JobNodeTag>;
using Task = Id<struct JobTaskTag>;

struct Rank {
    const Process& process;
    const StrandGraph& graph;
    Footings footings{process, graph};
    Weights weights = observed_weights(process);
    Grouped<TaskId, TaskId> successors;
    std::size_t first_node = 0;
    std::size_t first_task = 0;

    Node node(NodeId own) const { return Node(first_node + own.value); }
    Task task(TaskId own) const { return Task(first_task + own.value); }
};

// The tasks of the program next to a message's task, looking through joins.
template <typename Visit>
void for_each_neighbour(const TaskTable& tasks, const Grouped<TaskId, TaskId>& links, TaskId task, Visit visit) {
    for (const TaskId next : links[task]) {
        if (tasks.counted(next)) visit(next);
        if (tasks.kind[next] != TaskKind::Join) continue;
        for (const TaskId member : links[next]) {
            if (tasks.counted(member)) visit(member);
        }
    }
}

class GraphJoiner {
public:
    GraphJoiner(const Trace& trace, std::span<const StrandGraph* const> graphs) : trace_(trace), ranks_(graphs.size()) {
        for (std::size_t i = 0; i < graphs.size(); ++i) {
            if (graphs[i] == nullptr) continue;
            const TaskTable& tasks = trace.processes[i].tasks;
            ranks_[i] = std::make_unique<Rank>(Rank{trace.processes[i], *graphs[i]});
            ranks_[i]->first_node = std::exchange(nodes_, nodes_ + graphs[i]->size());
            ranks_[i]->first_task = std::exchange(tasks_, tasks_ + tasks.size());
            ranks_[i]->successors = {tasks.size(), [&](auto emit) {
                                         for (const TaskId task : tasks.ids()) {
                                             for (const TaskId predecessor : tasks.predecessors[task])
                                                 emit(predecessor, task);
                                         }
                                     }};
        }
    }

    Available<WholeGraph> join() {
        if (nodes_ > Node::kNone / 2)
            return Unavailable{"the ranks have too many strands together; choose fewer with --process"};
        for (const Message& message : trace_.messages) add_message(message);
        add_collectives();
        std::sort(task_edges_.begin(), task_edges_.end());
        task_edges_.erase(std::unique(task_edges_.begin(), task_edges_.end()), task_edges_.end());
        result_.edges_between_ranks = task_edges_.size();
        add_stated_edges();
        if (!propagate()) return Unavailable{"the recorded messages and dependencies form a cycle"};
        return result_;
    }

private:
    struct Paths {
        Ns any_ns = 0;
        Ns tasks_only_ns = 0;
    };

    // None where the request was posted in the midst of a strand.
    static Node source_of(const Rank& rank, const Request& request) {
        const StrandId after = rank.footings.of(request).after;
        if (!after || rank.process.strands.end_ns[after] > request.posted_ns) return {};
        const TaskId task = rank.footings.task_of(request);
        const bool task_was_ready = task && rank.graph.ready_ns[rank.graph.start[task]] <= request.posted_ns;
        return rank.node(task_was_ready ? rank.graph.start[task] : node_of(after));
    }

    void hold_up(Node source, const Rank& rank, const Request& request) {
        if (!source) return;
        const cluster::Footing footing = rank.footings.of(request);
        if (footing.resumed) edges_.emplace_back(source, rank.node(node_of(footing.resumed)));
        if (const TaskId task = rank.footings.task_of(request))
            edges_.emplace_back(source, rank.node(rank.graph.done[task]));
    }

    void add_message(const Message& message) {
        const Rank* sender = ranks_[message.from.process].get();
        const Rank* receiver = ranks_[message.to.process].get();
        if (sender == nullptr || receiver == nullptr || !message.from.row || !message.to.row) return;
        const MessageEnd& send = sender->process.communication.sends[message.from.row.value];
        const MessageEnd& receive = receiver->process.communication.receives[message.to.row.value];
        hold_up(source_of(*sender, send), *receiver, receive);
        const TaskId sent_by = sender->footings.task_of(send);
        const TaskId received_by = receiver->footings.task_of(receive);
        if (!sent_by || !received_by) return;
        for_each_neighbour(sender->process.tasks, sender->process.tasks.predecessors, sent_by, [&](TaskId producer) {
            for_each_neighbour(receiver->process.tasks, receiver->successors, received_by, [&](TaskId consumer) {
                // The edge above is missing where a send was posted before its task was seen to be ready.
                edges_.emplace_back(sender->node(sender->graph.done[producer]),
                                    receiver->node(receiver->graph.start[consumer]));
                task_edges_.emplace_back(receiver->task(consumer), sender->task(producer));
                result_.message_edges.push_back({message.from.process, producer, message.to.process, consumer});
            });
        });
    }

    // These are counted already, by the process of their successor.
    void add_stated_edges() {
        std::map<std::uint32_t, const Rank*> by_number;
        for (const auto& rank : ranks_) {
            if (rank) by_number[rank->process.number] = rank.get();
        }
        for (const auto& rank : ranks_) {
            for (const RemoteEdge& edge :
                 rank ? std::span(rank->process.remote_edges) : std::span<const RemoteEdge>()) {
                const Rank* other = by_number[edge.process];
                if (other == nullptr || edge.predecessor.value >= other->process.tasks.size()) continue;
                edges_.emplace_back(other->node(other->graph.done[edge.predecessor]),
                                    rank->node(rank->graph.start[edge.successor]));
                task_edges_.emplace_back(rank->task(edge.successor), other->task(edge.predecessor));
            }
        }
    }

    void add_collectives() {
        struct Meeting {
            Node all_entered;
            Node root_entered;
        };
        std::map<std::pair<std::uint64_t, std::uint64_t>, Meeting> meetings;
        for (const auto& rank : ranks_) {
            for (const Collective& part :
                 rank ? std::span(rank->process.communication.collectives) : std::span<const Collective>()) {
                if (part.outside) continue;
                Meeting& meeting = meetings[{part.communicator, part.sequence}];
                if (!meeting.all_entered) meeting = {Node(nodes_++), Node(nodes_++)};
                const bool is_root = part.root == rank->process.rank;
                if (const Node entered = source_of(*rank, part)) {
                    edges_.emplace_back(entered, meeting.all_entered);
                    if (is_root) edges_.emplace_back(entered, meeting.root_entered);
                }
                if (part.pattern == Pattern::AllToAll || (part.pattern == Pattern::ToRoot && is_root))
                    hold_up(meeting.all_entered, *rank, part);
                if (part.pattern == Pattern::FromRoot) hold_up(meeting.root_entered, *rank, part);
            }
        }
    }

    // False if the edges form a cycle.
    bool propagate() {
        const Grouped<Node, Node> across(nodes_, [&](auto emit) {
            for (const auto& [from, to] : edges_) emit(from, to);
        });
        producers_ = {tasks_, [&](auto emit) {
                          for (const auto& [consumer, producer] : task_edges_) emit(consumer, producer);
                      }};
        Column<Node, std::uint32_t> waiting;
        std::vector<const Rank*> rank_of;
        for (const auto& rank : ranks_) {
            if (!rank) continue;
            for (const NodeId node : rank->graph.predecessor_count.ids())
                waiting.push_back(rank->graph.predecessor_count[node]);
            rank_of.resize(waiting.size(), rank.get());
        }
        waiting.resize(nodes_);
        rank_of.resize(nodes_);
        for (const auto& [from, to] : edges_) ++waiting[to];
        std::vector<Node> free;
        for (const Node node : waiting.ids()) {
            if (waiting[node] == 0) free.push_back(node);
        }
        Column<Node, Paths> before(nodes_);
        depth_.assign(tasks_, 0);
        std::size_t visited = 0;
        for (; !free.empty(); ++visited) {
            const Node node = free.back();
            free.pop_back();
            Paths through = before[node];
            const auto offer = [&](Node next) {
                before[next] = {std::max(before[next].any_ns, through.any_ns),
                                std::max(before[next].tasks_only_ns, through.tasks_only_ns)};
                if (--waiting[next] == 0) free.push_back(next);
            };
            if (const Rank* rank = rank_of[node.value]) {
                const NodeId own(node.value - rank->first_node);
                if (const StrandId strand = rank->graph.strand_of(own)) pass(*rank, strand, through);
                for (const NodeId next : rank->graph.successors[own]) offer(rank->node(next));
            }
            for (const Node next : across[node]) offer(next);
        }
        return visited == nodes_;
    }

    void pass(const Rank& rank, StrandId strand, Paths& through) {
        const TaskTable& tasks = rank.process.tasks;
        const TaskId task = rank.process.strands.task[strand];
        through.any_ns += rank.weights[strand];
        if (tasks.kind[task] != TaskKind::Thread) through.tasks_only_ns += rank.weights[strand];
        result_.span_ns = std::max(result_.span_ns, through.any_ns);
        result_.task_span_ns = std::max(result_.task_span_ns, through.tasks_only_ns);
        if (tasks.first_strand[task] != strand || !tasks.counted(task)) return;
        std::uint32_t deepest = 0;
        for (const TaskId predecessor : tasks.predecessors[task]) {
            std::uint32_t& depth = depth_[rank.task(predecessor)];
            if (tasks.kind[predecessor] == TaskKind::Join && depth == 0) {
                for (const TaskId member : tasks.predecessors[predecessor])
                    depth = std::max(depth, depth_[rank.task(member)]);
            }
            deepest = std::max(deepest, depth);
        }
        for (const Task producer : producers_[rank.task(task)]) deepest = std::max(deepest, depth_[producer]);
        result_.depth = std::max<std::uint64_t>(result_.depth, depth_[rank.task(task)] = deepest + 1);
    }

    const Trace& trace_;
    std::vector<std::unique_ptr<Rank>> ranks_;
    std::size_t nodes_ = 0;
    std::size_t tasks_ = 0;
    BigVector<std::pair<Node, Node>> edges_;
    BigVector<std::pair<Task, Task>> task_edges_;  // the consumer first
    Grouped<Task, Task> producers_;
    Column<Task, std::uint32_t> depth_;
    WholeGraph result_;
};

}  // namespace

Available<WholeGraph> join_graphs(const Trace& trace, std::span<const StrandGraph* const> graphs) {
    return GraphJoiner(trace, graphs).join();
}

}  // namespace taskscope
