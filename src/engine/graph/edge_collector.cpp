#include "engine/graph/edge_collector.hpp"

#include "trace/model/succession.hpp"

#include <set>
#include <utility>

namespace taskscope {
namespace {

class EdgeCollector {
public:
    EdgeCollector(const Process& process, StrandGraph& graph)
        : process_(process),
          tasks_(process.tasks),
          strands_(process.strands),
          graph_(graph),
          start_(graph.start.plain()),
          done_(graph.done.plain()),
          spawned_(graph.spawned.plain()),
          node_count_(strands_.size()) {}

    NodeEdges collect() {
        add_task_nodes();
        add_deliveries();
        add_task_edges();
        add_nested_waits();
        add_waits_for_all();
        add_thread_succession();
        graph_.predecessor_count = Countdowns<NodeId>(node_count_);
        pieces_.push_back(std::move(edges_));
        return std::move(pieces_);
    }

private:
    static constexpr std::size_t kStrandsPerEntry = 4;

    // A task whose strands are still to be walked, and the barrier or taskgroup that waits for its descendants.
    struct Pending {
        TaskId task;
        NodeId scope;
    };

    // Where one task's walk stands.
    struct Walk {
        TaskId task;
        NodeId outer_scope;
        std::vector<NodeId> groups;
        BigVector<TaskId> unwaited_children;
        // Those that need an edge to the outer scope. The others reach it through this task's wait and end.
        BigVector<TaskId> outliving;
        NodeId last_join;
        std::size_t barriers_passed = 0;
        StrandId segment_begin;
    };

    NodeId add_node() { return NodeId(node_count_++); }
    void add_edge(NodeId from, NodeId to) {
        if (edges_.size() == edges_.capacity()) begin_piece();
        edges_.push_back({from, to});
    }
    void begin_piece() {
        constexpr std::size_t kPieceEdges = 1 << 18;
        pieces_.push_back(std::exchange(edges_, {}));
        edges_.reserve(std::min(kPieceEdges, node_count_ + 16));
    }

    NodeId separate_done(TaskId task) {
        NodeId& done = done_[task];
        if (done != start_[task] && !graph_.strand_of(done)) return done;
        const NodeId body_end = std::exchange(done, add_node());
        add_edge(body_end, done);
        return done;
    }

    void add_task_nodes() {
        start_.resize(tasks_.size());
        done_.resize(tasks_.size());
        for (const TaskId task : tasks_.ids()) {
            const StrandId first = tasks_.first_strand[task];
            start_[task] = first ? node_of(first) : add_node();
            done_[task] = first ? node_of(tasks_.last_strand[task]) : start_[task];
            const TaskKind kind = tasks_.kind[task];
            if (kind == TaskKind::Team || kind == TaskKind::Batch || !tasks_.end_predecessors[task].empty())
                separate_done(task);
        }
        for (const Release& release : process_.releases) add_edge(node_of(release.strand), separate_done(release.task));
    }

    void add_deliveries() {
        std::set<TaskId> of_messages;
        for (const auto* ends : {&process_.communication.sends, &process_.communication.receives}) {
            for (const MessageEnd& end : *ends) of_messages.insert(end.task);
        }
        std::map<StrandId, TaskId> released;  // none, if the strand has more to do than to deliver one message
        for (const auto& [strand, task] : of_messages.empty() ? std::span<const Release>() : process_.releases) {
            const Thread& thread = process_.threads[process_.thread_of(strand)];
            if (!thread.worker && !thread.main)
                released.insert_or_assign(strand,
                                          released.contains(strand) || !of_messages.contains(task) ? TaskId() : task);
        }
        for (const TaskId task : released.empty() ? IdRange<TaskId>() : tasks_.ids())
            released.erase(tasks_.creator[task]);
        for (const auto& [strand, task] : released) {
            if (!task || !strands_.next[strand] || strand == tasks_.first_strand[strands_.task[strand]]) continue;
            graph_.deliveries.emplace(strand, task);
            add_edge(start_[task], node_of(strand));
        }
    }

    void add_task_edges() {
        for (const StrandId strand : strands_.ids()) {
            StrandId next = graph_.delivers(strand) ? StrandId() : strands_.next[strand];
            while (next && graph_.delivers(next)) next = strands_.next[next];
            if (next) add_edge(node_of(strand), node_of(next));
        }
        spawned_.resize(strands_.size());
        for (const TaskId task : tasks_.ids()) {
            for (const TaskId predecessor : tasks_.predecessors[task]) add_edge(done_[predecessor], start_[task]);
            for (const TaskId predecessor : tasks_.end_predecessors[task]) add_edge(done_[predecessor], done_[task]);
            if (tasks_.has(task, task_flag::kPart) && tasks_.parent[task]) {
                add_edge(start_[tasks_.parent[task]], start_[task]);
                add_edge(done_[task], done_[tasks_.parent[task]]);
            }
            const StrandId creator = tasks_.creator[task];
            if (!creator) continue;
            add_edge(node_of(creator), start_[task]);
            if (!spawned_[creator] || tasks_.kind[task] != TaskKind::Callback) spawned_[creator] = task;
            if (tasks_.has(task, task_flag::kUndeferred)) join_undeferred(task, strands_.next[creator]);
        }
    }

    void add_thread_succession() {
        const Succession succession = succession_of_threads(process_);
        for (const ThreadId id : process_.threads.ids()) {
            if (const auto before = succession.predecessor(id.value))
                add_edge(done_[process_.threads[ThreadId(*before)].own_task], start_[process_.threads[id].own_task]);
        }
    }

    // The creator waits for the body, not for a detach event; and a taskloop's own taskgroup may come in between.
    void join_undeferred(TaskId task, StrandId resumed) {
        if (!resumed) return;
        if (const StrandId last = tasks_.last_strand[task]) {
            add_edge(node_of(last), node_of(resumed));
        } else if (tasks_.kind[task] == TaskKind::Batch && process_.waits_after(resumed).empty()) {
            add_edge(done_[task], node_of(resumed));
        }
    }

    // A wait for the GPU goes through a join, so that a what-if can leave it out.
    void add_waits_for_tasks() {
        StrandId joined;
        NodeId join;
        for (const Wait& wait : process_.waits) {
            if (!strands_.next[wait.before]) continue;
            if (wait.kind == WaitKind::Device) {
                if (joined && strands_.task[joined] != strands_.task[wait.before]) join = NodeId();
                add_full_wait(joined = wait.before, wait.kind, join);
            } else if (wait.target) {
                add_edge(done_[wait.target], wait.before == joined ? join : node_of(strands_.next[wait.before]));
            }
        }
    }

    // From the top down, because a task's descendants fall under the barrier or taskgroup that it was created in.
    void add_nested_waits() {
        if (process_.waits.empty()) return;
        const bool nested =
            std::any_of(tasks_.kind.begin(), tasks_.kind.end(), [](TaskKind kind) { return kind == TaskKind::Team; }) ||
            std::any_of(process_.waits.begin(), process_.waits.end(), [](const Wait& wait) {
                return wait.kind == WaitKind::Children || wait.kind == WaitKind::Group ||
                       wait.kind == WaitKind::Barrier;
            });
        add_waits_for_tasks();
        if (!nested) return;
        children_ = {tasks_.size(), [&](auto emit) {
                         for (const TaskId task : tasks_.ids()) {
                             if (const TaskId parent = tasks_.parent[task]) emit(parent, task);
                         }
                     }};
        first_wait_.resize(strands_.size() / kStrandsPerEntry + 1);
        for (std::size_t i = process_.waits.size(); i-- > 0;)
            first_wait_[process_.waits[i].before.value / kStrandsPerEntry] = Id<Wait>(i);
        for (const TaskId task : tasks_.ids()) {
            if (!tasks_.parent[task]) pending_.push_back({task, {}});
            while (!pending_.empty()) {
                const Pending next = pending_.back();
                pending_.pop_back();
                visit(next);
            }
        }
    }

    std::span<const Wait> waits_after(StrandId strand) const {
        const Id<Wait> near = first_wait_[strand.value / kStrandsPerEntry];
        if (!near) return {};
        const auto end = process_.waits.end();
        auto first = process_.waits.begin() + near.value;
        while (first != end && first->before < strand) ++first;
        auto last = first;
        while (last != end && last->before == strand) ++last;
        return {first, last};
    }

    void visit(const Pending& pending) {
        const TaskKind kind = tasks_.kind[pending.task];
        if (kind == TaskKind::Batch) {
            for (const TaskId part : children_[pending.task]) pending_.push_back({part, pending.scope});
        } else if (kind == TaskKind::Team) {
            visit_team(pending.task);
        } else {
            // Outside any region, a thread is a team of one.
            if (kind == TaskKind::Thread) barriers_.clear();
            walk(pending);
        }
    }

    void visit_team(TaskId team) {
        barriers_.clear();
        first_segment_ = graph_.segments.size();
        for (const TaskId member : children_[team]) walk({member, {}});
        const bool outermost = is_outermost(team);
        for (TeamSegment& segment : std::span(graph_.segments).subspan(first_segment_)) {
            segment.is_outermost = outermost;
            weigh_shares(process_, segment);
        }
        for (std::size_t i = 0; i < barriers_.size(); ++i)
            add_edge(barriers_[i], i + 1 < barriers_.size() ? barriers_[i + 1] : done_[team]);
    }

    // A team inside a league that runs on one thread has all the threads still.
    bool is_outermost(TaskId team) const {
        TaskId opener = tasks_.parent[team];
        if (opener && tasks_.kind[opener] == TaskKind::Member && children_[tasks_.parent[opener]].size() == 1) {
            const StrandId last = tasks_.last_strand[opener];
            const auto notes = process_.measurements.loops.notes_in({last, last + 1});
            if (!notes.empty() && notes.back().schedule == LoopSchedule::Distribute)
                opener = tasks_.parent[tasks_.parent[opener]];
        }
        return opener && tasks_.kind[opener] == TaskKind::Thread;
    }

    // Nothing but waits for locks, or for room in the recorder, lies between these strands of one member.
    bool only_computes(StrandId first, StrandId last) const {
        for (StrandId strand = first; strand != last; strand = strand + 1) {
            if (spawned_[strand] || strands_.next[strand] != strand + 1 || !waits_after(strand).empty()) return false;
            const BigVector<State>& states = process_.threads[process_.thread_of(strand)].states;
            const auto state = std::partition_point(states.begin(), states.end(), [&](const State& s) {
                return s.interval.begin_ns < strands_.end_ns[strand];
            });
            if (state != states.end() && state->interval.begin_ns < strands_.begin_ns[strand + 1] &&
                state->kind != StateKind::Locking)
                return false;
        }
        return !spawned_[last];
    }

    NodeId barrier(std::size_t index) {
        while (barriers_.size() <= index) barriers_.push_back(add_node());
        return barriers_[index];
    }

    bool meets_barriers(TaskId task) const {
        return tasks_.kind[task] == TaskKind::Member || tasks_.kind[task] == TaskKind::Thread;
    }

    void walk(const Pending& pending) {
        const TaskId task = pending.task;
        walk_.task = task;
        walk_.outer_scope = pending.scope;
        walk_.groups.clear();
        walk_.unwaited_children.clear();
        walk_.outliving.clear();
        walk_.last_join = {};
        walk_.barriers_passed = 0;
        walk_.segment_begin = tasks_.first_strand[task];
        std::span<const TaskId> children = children_[task];
        const auto earlier = [&](TaskId a, TaskId b) { return tasks_.submit_ns[a] < tasks_.submit_ns[b]; };
        if (!std::is_sorted(children.begin(), children.end(), earlier)) {
            reordered_.assign(children.begin(), children.end());
            std::stable_sort(reordered_.begin(), reordered_.end(), earlier);
            children = reordered_;
        }
        for (StrandId strand = walk_.segment_begin, next; strand; strand = next) {
            next = strands_.next[strand];
            const std::span<const Wait> waits = waits_after(strand);
            for (const Wait& wait : waits) {
                if (wait.kind == WaitKind::GroupBegin) walk_.groups.push_back(add_node());
            }
            for (; !children.empty() && tasks_.creator[children.front()] == strand; children = children.subspan(1))
                adopt(children.front());
            if (next) {
                for (const Wait& wait : waits) resume_after(strand, wait.kind);
            } else if (tasks_.kind[task] == TaskKind::Member) {
                end_segment(strand);
            }
        }
        for (const TaskId child : walk_.outliving) add_edge(done_[child], walk_.outer_scope);
    }

    void adopt(TaskId child) {
        NodeId scope = walk_.outer_scope;
        if (meets_barriers(walk_.task)) scope = barrier(walk_.barriers_passed);
        if (!walk_.groups.empty()) scope = walk_.groups.back();
        if (tasks_.kind[child] != TaskKind::Team) {
            if (scope && scope == walk_.outer_scope) {
                walk_.outliving.push_back(child);
            } else if (scope) {
                add_edge(done_[child], scope);
            }
            walk_.unwaited_children.push_back(child);
        }
        if (tasks_.kind[child] == TaskKind::Team || !children_[child].empty()) pending_.push_back({child, scope});
    }

    void resume_after(StrandId strand, WaitKind kind) {
        const NodeId resumed = node_of(strands_.next[strand]);
        if (kind == WaitKind::Children) {
            const NodeId target = meets_barriers(walk_.task) ? add_full_wait(strand, kind, walk_.last_join) : resumed;
            for (const TaskId child : walk_.unwaited_children) add_edge(done_[child], target);
            walk_.outliving.clear();
            walk_.unwaited_children.clear();
        } else if (kind == WaitKind::Group && !walk_.groups.empty()) {
            add_edge(walk_.groups.back(), resumed);
            walk_.groups.pop_back();
        } else if (kind == WaitKind::Barrier && meets_barriers(walk_.task)) {
            add_edge(end_segment(strand), resumed);
            walk_.unwaited_children.clear();
            walk_.segment_begin = strands_.next[strand];
        }
    }

    NodeId end_segment(StrandId last) {
        const std::size_t index = walk_.barriers_passed++;
        add_edge(node_of(last), barrier(index));
        if (tasks_.kind[walk_.task] != TaskKind::Member) return barrier(index);
        if (graph_.segments.size() == first_segment_ + index) {
            graph_.segments.push_back({tasks_.parent[walk_.task], 0, static_cast<std::uint32_t>(index)});
        }
        TeamSegment& segment = graph_.segments[first_segment_ + index];
        ++segment.members;
        if (only_computes(walk_.segment_begin, last)) segment.shares.push_back({{walk_.segment_begin, last + 1}});
        return barrier(index);
    }

    // Joins are chained, so that a later wait still covers everything if a what-if leaves an earlier one out.
    NodeId add_full_wait(StrandId before, WaitKind kind, NodeId& previous) {
        const NodeId join = add_node();
        if (previous) add_edge(previous, join);
        add_edge(join, node_of(strands_.next[before]));
        graph_.full_waits.push_back({join, before, kind});
        return previous = join;
    }

    void add_waits_for_all() {
        std::vector<std::pair<Ns, StrandId>> returns;
        for (const Wait& wait : process_.waits) {
            if (wait.kind == WaitKind::All && strands_.next[wait.before])
                returns.emplace_back(strands_.begin_ns[strands_.next[wait.before]], wait.before);
        }
        if (returns.empty()) return;
        std::sort(returns.begin(), returns.end());
        returns.erase(std::unique(returns.begin(), returns.end()), returns.end());
        const std::size_t first = graph_.full_waits.size();
        NodeId previous;
        for (const auto& [time_ns, before] : returns) add_full_wait(before, WaitKind::All, previous);
        Column<TaskId, NodeId> joins(tasks_.size());
        for (const TaskId task : tasks_.ids()) {
            const bool of_program = tasks_.kind[task] == TaskKind::Explicit || tasks_.kind[task] == TaskKind::Callback;
            if (!of_program || !tasks_.has(task, task_flag::kFinished)) continue;
            const Ns end_ns = process_.end_ns(task);
            const StrandId creator = tasks_.creator[task];
            // A window squeezes the time outside it to a point; the order of the waiter's own strands still tells.
            const auto wait = std::partition_point(returns.begin(), returns.end(), [&](const auto& candidate) {
                if (candidate.first != end_ns) return candidate.first < end_ns;
                return !creator || strands_.task[creator] != strands_.task[candidate.second] ||
                       candidate.second < creator;
            });
            if (wait != returns.end())
                joins[task] = graph_.full_waits[first + static_cast<std::size_t>(wait - returns.begin())].join;
        }
        join_last_tasks(joins);
    }

    // A task needs no edge of its own to a join that one of its successors leads to.
    void join_last_tasks(const Column<TaskId, NodeId>& joins) {
        Column<TaskId, std::uint8_t> covered(tasks_.size(), 0);
        for (const TaskId task : tasks_.ids()) {
            for (const TaskId predecessor : tasks_.predecessors[task])
                covered[predecessor] |= joins[predecessor] == joins[task] ? 1 : 0;
        }
        for (const TaskId task : tasks_.ids()) {
            if (joins[task] && covered[task] == 0) add_edge(node_of(tasks_.last_strand[task]), joins[task]);
        }
    }

    const Process& process_;
    const TaskTable& tasks_;
    const StrandTable& strands_;
    StrandGraph& graph_;
    Column<TaskId, NodeId>& start_;
    Column<TaskId, NodeId>& done_;
    Column<StrandId, TaskId>& spawned_;
    std::size_t node_count_;
    NodeEdges pieces_;
    BigVector<NodeEdge> edges_;  // the piece being filled

    Grouped<TaskId, TaskId> children_;
    BigVector<Id<Wait>> first_wait_;  // among each few strands
    std::vector<Pending> pending_;
    Walk walk_;
    std::vector<TaskId> reordered_;
    std::vector<NodeId> barriers_;  // of the team being walked
    std::size_t first_segment_ = 0;
};

}  // namespace

NodeEdges collect_edges(const Process& process, StrandGraph& graph) { return EdgeCollector(process, graph).collect(); }

}  // namespace taskscope
