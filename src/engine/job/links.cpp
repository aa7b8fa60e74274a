#include "engine/job/links.hpp"

#include "engine/job/anchors.hpp"

namespace taskscope {
namespace {

struct Linked {
    const RunGraph::Part& part;
    Anchors anchors{part.process, part.graph};
    Grouped<TaskId, TaskId> successors;  // if any message has a task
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

class Linker {
public:
    Linker(const Trace& trace, RunGraph& graph) : trace_(trace), graph_(graph), by_index_(trace.processes.size()) {
        for (const RunGraph::Part& part : graph.parts()) {
            Linked& linked = *(by_index_[part.index] = std::make_unique<Linked>(Linked{part}));
            if (is_rank(part.process)) by_rank_[part.process.rank.value_or(kNoRank)] = &linked;
            const BigVector<MessageEnd>& receives = part.process.communication.receives;
            if (std::none_of(receives.begin(), receives.end(),
                             [](const MessageEnd& end) { return static_cast<bool>(end.task); }))
                continue;
            const TaskTable& tasks = part.process.tasks;
            linked.successors = {tasks.size(), [&](auto emit) {
                                     for (const TaskId task : tasks.ids()) {
                                         for (const TaskId predecessor : tasks.predecessors[task])
                                             emit(predecessor, task);
                                     }
                                 }};
        }
    }

    bool link(const StallsByRank& stalls) {
        for (const Message& message : trace_.messages) add_message(message);
        std::sort(task_edges_.begin(), task_edges_.end());
        task_edges_.erase(std::unique(task_edges_.begin(), task_edges_.end()), task_edges_.end());
        graph_.message_edge_count = task_edges_.size();
        add_stated_edges();
        add_collectives();
        for (const auto& [rank, own] : stalls) add_observed_waits(rank, own);
        for (const RunGraph::Part& part : graph_.parts()) add_succession(part);
        if (!task_edges_.empty()) {
            graph_.remote_predecessors = {graph_.task_count(), [&](auto emit) {
                                              for (const auto& [consumer, producer] : task_edges_)
                                                  emit(consumer, producer);
                                          }};
        }
        return graph_.set_links(links_);
    }

private:
    struct Member {
        const Linked* rank;
        const Collective* call;
        RunNode entry;

        std::int32_t number() const { return rank->part.process.rank.value_or(kNoRank); }
        auto key() const { return std::tuple(call->communicator, call->sequence, number()); }
    };

    void add(RunNode from, RunNode to, LinkKind kind) {
        if (from && to) links_.push_back({from, to, kind});
    }

    // None where the request was posted in the midst of a strand.
    static RunNode source_of(const Linked& rank, const Request& request) {
        const StrandGraph& graph = rank.part.graph;
        const StrandId after = rank.anchors.of(request).after;
        if (!after || rank.part.process.strands.end_ns[after] > request.posted_ns) return {};
        const TaskId task = rank.anchors.task_of(request);
        const bool task_was_ready = task && graph.ready_ns[graph.start[task]] <= request.posted_ns;
        return rank.part.node(task_was_ready ? graph.start[task] : node_of(after));
    }

    void hold_up(RunNode source, const Linked& rank, const Request& request, LinkKind kind) {
        const cluster::Anchor anchor = rank.anchors.of(request);
        if (anchor.resumed) add(source, rank.part.node(node_of(anchor.resumed)), kind);
        if (rank.part.graph.delivers(anchor.released)) add(source, rank.part.node(node_of(anchor.released)), kind);
        if (const TaskId task = rank.anchors.task_of(request))
            add(source, rank.part.node(rank.part.graph.done[task]), kind);
    }

    void add_task_edge(const RunGraph::Part& from, TaskId producer, const RunGraph::Part& to, TaskId consumer) {
        add(from.node(from.graph.done[producer]), to.node(to.graph.start[consumer]), LinkKind::Message);
        task_edges_.emplace_back(to.task(consumer), from.task(producer));
    }

    void add_message(const Message& message) {
        const Linked* sender = by_index_[message.from.process].get();
        const Linked* receiver = by_index_[message.to.process].get();
        if (sender == nullptr || receiver == nullptr || !message.from.row || !message.to.row) return;
        const MessageEnd& send = sender->part.process.communication.sends[message.from.row.value];
        const MessageEnd& receive = receiver->part.process.communication.receives[message.to.row.value];
        hold_up(source_of(*sender, send), *receiver, receive, LinkKind::Message);
        const TaskId sent_by = sender->anchors.task_of(send);
        const TaskId received_by = receiver->anchors.task_of(receive);
        if (!sent_by || !received_by) return;
        // The link above is missing where a send was posted before its task was seen to be ready.
        const TaskTable& tasks = sender->part.process.tasks;
        for_each_neighbour(tasks, tasks.predecessors, sent_by, [&](TaskId producer) {
            for_each_neighbour(receiver->part.process.tasks, receiver->successors, received_by, [&](TaskId consumer) {
                add_task_edge(sender->part, producer, receiver->part, consumer);
                graph_.message_edges.push_back({message.from.process, producer, message.to.process, consumer,
                                                static_cast<std::size_t>(&message - trace_.messages.data())});
            });
        });
    }

    // These are counted already, by the process of their successor.
    void add_stated_edges() {
        std::map<std::uint32_t, const RunGraph::Part*> by_number;
        for (const RunGraph::Part& part : graph_.parts()) by_number[part.process.number] = &part;
        for (const RunGraph::Part& part : graph_.parts()) {
            for (const RemoteEdge& edge : part.process.remote_edges) {
                const RunGraph::Part* other = by_number[edge.process];
                if (other != nullptr && edge.predecessor.value < other->process.tasks.size())
                    add_task_edge(*other, edge.predecessor, part, edge.successor);
            }
        }
    }

    void add_collectives() {
        BigVector<Member> members;
        for (const auto& [number, rank] : by_rank_) {
            for (const Collective& call : rank->part.process.communication.collectives) {
                if (!call.outside) members.push_back({rank, &call, source_of(*rank, call)});
            }
        }
        std::sort(members.begin(), members.end(), [](const Member& a, const Member& b) { return a.key() < b.key(); });
        for (auto first = members.begin(), last = first; first != members.end(); first = last) {
            last = std::find_if(first, members.end(), [&](const Member& other) {
                return other.call->communicator != first->call->communicator ||
                       other.call->sequence != first->call->sequence;
            });
            add_collective({first, last});
        }
    }

    // The members are in order of rank.
    void add_collective(std::span<Member> members) {
        const auto entry_of = [&](std::int32_t rank) {
            const auto found = std::partition_point(members.begin(), members.end(),
                                                    [&](const Member& m) { return m.number() < rank; });
            return found != members.end() && found->number() == rank ? found->entry : RunNode();
        };
        RunNode all_entered;
        for (const Member& member : members) {
            const Collective& call = *member.call;
            const auto wait_for = [&](RunNode source) { hold_up(source, *member.rank, call, LinkKind::Collective); };
            if (call.pattern == Pattern::AllToAll ||
                (call.pattern == Pattern::ToRoot && call.root == member.number())) {
                wait_for(all_entered ? all_entered : all_entered = graph_.add_meeting_point());
            } else if (call.pattern == Pattern::FromRoot) {
                wait_for(entry_of(call.root));
            }
            for (const std::int32_t source : call.sources) wait_for(entry_of(source));
        }
        for (const Member& member : members) add(member.entry, all_entered, LinkKind::Collective);
        if (members.front().call->pattern == Pattern::Prefix) add_prefix(members);
    }

    void add_prefix(std::span<Member> members) {
        std::sort(members.begin(), members.end(),
                  [](const Member& a, const Member& b) { return a.call->root < b.call->root; });
        RunNode earlier_entered;
        for (const Member& member : members) {
            hold_up(earlier_entered, *member.rank, *member.call, LinkKind::Collective);
            const RunNode entered = graph_.add_meeting_point();
            add(std::exchange(earlier_entered, entered), entered, LinkKind::Collective);
            add(member.entry, entered, LinkKind::Collective);
        }
    }

    void add_observed_waits(std::int32_t rank, std::span<const Stall> stalls) {
        for (const Stall& stall : stalls) {
            if (stall.kind == Stall::Kind::LateSender || stall.by_pattern || !stall.resumed || !stall.cause_strand)
                continue;
            const RunGraph::Part& late = by_rank_.at(stall.cause_rank)->part;
            if (late.process.origin_ns + late.process.strands.end_ns[stall.cause_strand] > stall.cause_ns) continue;
            const LinkKind kind = stall.kind == Stall::Kind::LateReceiver ? LinkKind::LateReceiver
                                  : stall.kind == Stall::Kind::Joining    ? LinkKind::Joining
                                                                          : LinkKind::LateMember;
            add(late.node(node_of(stall.cause_strand)), by_rank_.at(rank)->part.node(node_of(stall.resumed)), kind);
        }
    }

    void add_succession(const RunGraph::Part& part) {
        const RunGraph::Part* before = graph_.predecessor_of(part);
        const StrandId last = before != nullptr ? last_strand(before->process, before->graph) : StrandId();
        for (const Thread& thread : part.process.threads) {
            const StrandId first = part.process.tasks.first_strand[thread.own_task];
            if (last && first && part.graph.predecessor_count.is_zero(node_of(first)))
                add(before->node(node_of(last)), part.node(node_of(first)), LinkKind::Succession);
        }
    }

    const Trace& trace_;
    RunGraph& graph_;
    std::vector<std::unique_ptr<Linked>> by_index_;
    std::map<std::int32_t, const Linked*> by_rank_;
    BigVector<Link> links_;
    BigVector<std::pair<RunTask, RunTask>> task_edges_;  // the consumer first
};

}  // namespace

Available<RunGraph> join_graphs(const Trace& trace, std::span<const StrandGraph* const> graphs,
                                const StallsByRank& stalls) {
    RunGraph graph;
    const std::vector<Ns> offsets_ns = trace.offsets_ns();
    for (std::size_t i = 0; i < graphs.size(); ++i) {
        if (graphs[i] != nullptr) graph.add_part(trace.processes[i], *graphs[i], i, offsets_ns[i]);
    }
    if (graph.node_count() > RunNode::kNone / 2)
        return Unavailable{"the processes have too many strands together; choose fewer with --process"};
    graph.succession = succession_of_processes(trace);
    if (!Linker(trace, graph).link(stalls)) return Unavailable{"the recorded messages and dependencies form a cycle"};
    return graph;
}

}  // namespace taskscope
