// The workers of one process in a replay: which strand each takes next. The pool holds the policy.
#pragma once

#include <deque>

#include "engine/simulate/cost_model.hpp"
#include "engine/simulate/events.hpp"
#include "engine/simulate/lock_model.hpp"
#include "engine/simulate/task_pool.hpp"

namespace taskscope {

// Tasks are tied: one that waits stays on its worker's stack, under whatever the worker runs meanwhile.
struct Suspended {
    StrandId resume;
    StrandId inline_child;  // the first strand of a task that this worker must run before it resumes
};

struct SimulatedWorker {
    WorkerIndex index;
    bool busy = false;
    bool listed_idle = false;
    Ns free_since_ns = -1;
    Ns woken_at_ns = -1;
    std::vector<Suspended> stack;
    std::deque<StrandId> pinned;
};

inline std::vector<std::size_t> worker_counts(const ReplayModel& model, const Costs& costs) {
    std::vector<std::size_t> counts = model.workers_by_kind;
    counts.front() = costs.workers;
    return counts;
}

class Scheduler {
public:
    Scheduler(const RunModel& run, const RunCosts& costs, std::uint32_t part, ReplayClock& clock)
        : Scheduler(run.graph, run.parts[part], costs.parts[part], costs.network, part, clock) {}

    // For each link to the node, before the start.
    void add_predecessor(NodeId node) { missing_.raise(node); }

    // Nothing recorded says what started a thread that follows no other, so it starts when it did.
    void start(Ns offset_ns) {
        for (const NodeId node : missing_.ids()) {
            if (!missing_.is_zero(node)) continue;
            const StrandId strand = graph_.strand_of(node);
            const Ns begin_ns =
                strand && model_.starts_thread(strand) && model_.plans[strand].role != StrandRole::Instant
                    ? strands_.begin_ns[strand]
                    : 0;
            if (begin_ns > 0) {
                expect(offset_ns + begin_ns, strand, kThreadStart);
            } else {
                roots_.push_back(node);
            }
        }
        expect(offset_ns, {}, kThreadStart);
    }

    void handle(StrandId strand, WorkerId worker) {
        if (worker == kThreadStart) {
            strand ? newly_ready_.push_back(node_of(strand)) : newly_ready_.swap(roots_);
        } else if (!strand) {
            finish_waking(worker);
        } else {
            complete(strand, worker);
        }
        settle(strand && worker != kThreadStart ? worker : WorkerId());
    }

    // A link to the node has let it go.
    void release(NodeId node) {
        satisfy(node);
        settle({});
    }

    // Nothing if it has deadlocked.
    std::optional<Ns> end_ns() const {
        return finished_nodes_ == graph_.size() ? std::optional(end_ns_) : std::nullopt;
    }

private:
    static constexpr WorkerId kThreadStart{WorkerId::kNone - 1};

    Scheduler(const RunGraph& run, const ReplayModel& model, const Costs& costs, bool network, std::uint32_t part,
              ReplayClock& clock)
        : run_(run),
          part_(part),
          clock_(clock),
          cost_(model, costs, network),
          model_(model),
          costs_(costs),
          graph_(model.graph),
          tasks_(model.process.tasks),
          strands_(model.process.strands),
          counts_(worker_counts(model, costs)),
          pool_(model, costs, counts_),
          locks_(model.process),
          missing_(graph_.predecessor_count),
          hosts_(tasks_.size(), [](TaskId /*task*/) { return std::int64_t{0}; }),
          idle_(counts_.size()),
          waking_(counts_.size()),
          next_throttle_(model.throttles.begin()) {
        for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
            first_worker_.emplace_back(workers_.size());
            for (std::size_t rank = 0; rank < counts_[kind]; ++rank) workers_.push_back({{kind, rank}});
        }
        for (const WorkerId worker : workers_.ids()) mark_idle(WorkerId(workers_.size() - 1 - worker.value));
        if (model.has_commuting_tasks) held_.resize(model.process.data.size());
        for (const Throttle& throttle : model.throttles) missing_.raise(node_of(throttle.resumed));
        for (const NodeId join : costs.dropped_waits) {
            for (const NodeId successor : graph_.successors[join]) {
                if (graph_.strand_of(successor)) missing_.lower(successor);
            }
        }
    }

    void expect(Ns time_ns, StrandId strand, WorkerId worker) { clock_.events.push({time_ns, part_, strand, worker}); }

    void complete(StrandId strand, WorkerId id) {
        const StrandPlan& plan = model_.plans[strand];
        const StrandId next = plan.keeps_worker ? strands_.next[strand] : StrandId();
        const StrandId child = id && next && plan.spawns ? child_to_run_inline(strand, workers_[id].index) : StrandId();
        const StrandRole straight_on = id ? StrandRole::Continues : StrandRole::OffWorker;
        if (next && !child && model_.plans[next].role == straight_on && missing_.is_one(node_of(next))) {
            missing_.raise(node_of(next));  // so that it is not offered as well
            schedule(next, id, false);
        } else if (id) {
            SimulatedWorker& worker = workers_[id];
            worker.busy = false;
            worker.free_since_ns = clock_.now_ns;
            if (next) suspend(id, {next, child});
            woken_.push_back(id);
        }
        finish(node_of(strand));
    }

    WorkerId host_of(TaskId task) const { return WorkerId(static_cast<std::size_t>(hosts_[task] - 1)); }
    void tie(StrandId strand, WorkerId id) { hosts_.set(strands_.task[strand], id.value + 1); }

    void suspend(WorkerId id, const Suspended& task) {
        tie(task.resume, id);
        workers_[id].stack.push_back(task);
        if (!task.inline_child) return;
        tie(task.inline_child, id);
        missing_.mark(node_of(task.inline_child));
    }

    StrandId child_to_run_inline(StrandId creator, const WorkerIndex& index) const {
        const bool undeferred = model_.plans[creator].spawns_undeferred;
        const std::size_t limit = model_.runtime.inline_limit;
        const bool per_worker = model_.runtime.limit_per_worker;
        const bool full = limit > 0 && (per_worker ? pool_.local_size(index) >= limit
                                                   : pool_.size(index.kind) + costs_.workers > limit * costs_.workers);
        if (!undeferred && !full) return {};
        const StrandId first = tasks_.first_strand[graph_.spawned[creator]];
        if (!first || model_.plans[first].role != StrandRole::Queued) return {};
        return undeferred || !per_worker || missing_.is_one(node_of(first)) ? first : StrandId();
    }

    void finish(NodeId node) {
        ++finished_nodes_;
        end_ns_ = clock_.now_ns;
        if (run_.links().value_count() > 0) clock_.finished.push_back(run_.parts()[part_].node(node));
        const StrandId strand = graph_.strand_of(node);
        if (strand && model_.plans[strand].ends_task) finish_task(strand);
        for (const NodeId successor : graph_.successors[node]) {
            if (strand || !is_dropped(graph_, costs_.dropped_waits, node, successor)) satisfy(successor);
        }
    }

    void satisfy(NodeId node) {
        if (missing_.lower(node)) newly_ready_.push_back(node);
    }

    void finish_task(StrandId last) {
        ++finished_tasks_;
        for (; next_throttle_ != model_.throttles.end() && next_throttle_->finished_tasks <= finished_tasks_;
             ++next_throttle_) {
            satisfy(node_of(next_throttle_->resumed));
        }
        if (!held_.empty()) release_commuted_data(strands_.task[last]);
    }

    // Hands out all that has become ready at this instant.
    void settle(WorkerId releaser) {
        const WorkerIndex* index = releaser ? &workers_[releaser].index : nullptr;
        // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
        for (std::size_t i = 0; i < newly_ready_.size(); ++i) offer(newly_ready_[i], index);
        newly_ready_.clear();
        for (const WorkerId worker : woken_) {
            if (!workers_[worker].busy && !find_work(worker)) mark_idle(worker);
        }
        woken_.clear();
        for (std::size_t kind = 0; kind < idle_.size(); ++kind) {
            std::vector<WorkerId>& idle = idle_[kind];
            for (std::size_t i = idle.size(); i-- > 0 && pool_.size(kind) > waking_[kind];) {
                const SimulatedWorker& worker = workers_[idle[i]];
                if (!worker.busy && !serves_one_parent(worker) && !is_in_mpi(worker) && !wake(idle[i])) continue;
                workers_[idle[i]].listed_idle = false;
                idle[i] = idle.back();
                idle.pop_back();
            }
        }
    }

    void offer(NodeId node, const WorkerIndex* releaser) {
        const StrandId strand = graph_.strand_of(node);
        if (!strand || model_.plans[strand].role == StrandRole::Instant) return finish(node);
        const StrandPlan& plan = model_.plans[strand];
        if (plan.role == StrandRole::OffWorker) {
            // If a worker released it, its thread had gone to sleep.
            schedule(strand, {}, releaser != nullptr);
        } else if (plan.role == StrandRole::Pinned && !costs_.pinning && starts_explicit_task(strand)) {
            add_to_pool(strand, releaser);
        } else if (plan.role == StrandRole::Pinned) {
            const auto [kind, rank] = model_.worker_index_of(strand);
            const WorkerId home = first_worker_[kind] + rank % counts_[kind];
            workers_[home].pinned.push_back(strand);
            woken_.push_back(home);
        } else if (plan.role != StrandRole::Queued || missing_.marked(node)) {
            woken_.push_back(host_of(strands_.task[strand]));
        } else {
            if (model_.scattered) graph_.successors.prefetch_values(node);
            add_to_pool(strand, releaser);
        }
    }

    bool starts_explicit_task(StrandId strand) const {
        const TaskId task = strands_.task[strand];
        return tasks_.kind[task] == TaskKind::Explicit && tasks_.first_strand[task] == strand;
    }

    // Such a worker is woken by name. In the idle list, thousands of them would be asked in vain at every event.
    bool serves_one_parent(const SimulatedWorker& worker) const {
        return model_.runtime.children_only && waiter_on(worker);
    }

    bool is_in_mpi(const SimulatedWorker& worker) const {
        return !worker.stack.empty() && model_.plans[worker.stack.back().resume].role == StrandRole::AfterCall;
    }

    void add_to_pool(StrandId strand, const WorkerIndex* releaser) {
        const TaskId parent = pool_.add(strand, releaser);
        const WorkerId host = parent && model_.runtime.children_only ? host_of(parent) : WorkerId();
        if (host && serves_one_parent(workers_[host])) woken_.push_back(host);
    }

    bool wake(WorkerId id) {
        SimulatedWorker& worker = workers_[id];
        if (cost_.claim_delay_ns() == 0 || waiter_on(worker)) return find_work(id);
        worker.busy = true;
        ++waking_[worker.index.kind];
        expect(clock_.now_ns + cost_.claim_delay_ns(), {}, id);
        return true;
    }

    void finish_waking(WorkerId id) {
        SimulatedWorker& worker = workers_[id];
        worker.busy = false;
        worker.woken_at_ns = clock_.now_ns;
        --waking_[worker.index.kind];
        woken_.push_back(id);
    }

    // The task whose children are all that the worker may run for now, if there is one.
    TaskId waiter_on(const SimulatedWorker& worker) const {
        if (worker.stack.empty()) return {};
        const Suspended& top = worker.stack.back();
        const bool restricted = model_.plans[top.resume].role == StrandRole::AfterChildren ||
                                (top.inline_child && model_.runtime.children_only);
        return restricted ? strands_.task[top.resume] : TaskId();
    }

    void mark_idle(WorkerId id) {
        if (!std::exchange(workers_[id].listed_idle, true)) idle_[workers_[id].index.kind].push_back(id);
    }

    bool is_ready(NodeId node) const { return missing_.is_zero(node); }

    bool find_work(WorkerId id) {
        SimulatedWorker& worker = workers_[id];
        if (!worker.stack.empty()) {
            Suspended& top = worker.stack.back();
            if (top.inline_child && is_ready(node_of(top.inline_child)))
                return start(std::exchange(top.inline_child, {}), id);
            if (!top.inline_child && is_ready(node_of(top.resume))) {
                const StrandId resumed = top.resume;
                worker.stack.pop_back();
                return start(resumed, id);
            }
        }
        if (is_in_mpi(worker)) return false;
        const TaskId waiter = waiter_on(worker);
        if (!waiter && !worker.pinned.empty()) {
            const StrandId strand = worker.pinned.front();
            worker.pinned.pop_front();
            return start(strand, id);
        }
        while (const StrandId strand =
                   waiter ? pool_.take_created_by(waiter, worker.index) : pool_.take_any(worker.index)) {
            if (held_.empty() || acquire_commuted_data(strand)) return start(strand, id);
        }
        return false;
    }

    bool start(StrandId strand, WorkerId id) {
        SimulatedWorker& worker = workers_[id];
        worker.busy = true;
        schedule(strand, id, worker.free_since_ns != clock_.now_ns);
        return true;
    }

    void schedule(StrandId strand, WorkerId worker, bool wakes) {
        Ns length_ns = cost_.length_ns(strand, wakes, worker && workers_[worker].woken_at_ns == clock_.now_ns);
        if (!locks_.empty() && costs_.locks)
            length_ns += locks_.delay_ns(strand, clock_.now_ns, costs_.work_ns[strand]);
        if (model_.scattered) prefetch_successors(strand);
        expect(clock_.now_ns + length_ns, strand, worker);
    }

    // They are needed when it completes, which is a few events away.
    [[gnu::noinline]] void prefetch_successors(StrandId strand) {
        for (const NodeId successor : graph_.successors[node_of(strand)]) {
            missing_.prefetch(successor);
            const StrandId following = graph_.strand_of(successor);
            if (!following) continue;
            __builtin_prefetch(&model_.plans[following]);
            costs_.work_ns.prefetch(following);
            if (!model_.priorities.empty()) __builtin_prefetch(&model_.priorities[following]);
            graph_.successors.prefetch_place(successor);
        }
    }

    [[gnu::noinline]] bool acquire_commuted_data(StrandId strand) {
        const TaskId task = strands_.task[strand];
        for (const Access access : tasks_.accesses[task]) {
            if (access.mode() != AccessMode::Commute || !held_[access.data()]) continue;
            parked_[access.data()].push_back(strand);
            return false;
        }
        for (const Access access : tasks_.accesses[task]) {
            if (access.mode() == AccessMode::Commute) held_[access.data()] = task;
        }
        return true;
    }

    // Waking only the first task that is sure to take the datum keeps this linear.
    [[gnu::noinline]] void release_commuted_data(TaskId task) {
        for (const Access access : tasks_.accesses[task]) {
            if (held_[access.data()] != task) continue;
            held_[access.data()] = {};
            std::deque<StrandId>& parked = parked_[access.data()];
            while (!parked.empty()) {
                const StrandId next = parked.front();
                parked.pop_front();
                add_to_pool(next, nullptr);
                const auto accesses = tasks_.accesses[strands_.task[next]];
                if (std::count_if(accesses.begin(), accesses.end(),
                                  [](Access a) { return a.mode() == AccessMode::Commute; }) == 1)
                    break;
            }
        }
    }

    const RunGraph& run_;
    std::uint32_t part_;
    ReplayClock& clock_;
    CostModel cost_;
    const ReplayModel& model_;
    const Costs& costs_;
    const StrandGraph& graph_;
    const TaskTable& tasks_;
    const StrandTable& strands_;
    std::vector<std::size_t> counts_;
    TaskPool pool_;
    LockModel locks_;
    // Predecessors not yet finished. Marked if its creator's worker is waiting to run it.
    Countdowns<NodeId> missing_;
    PackedColumn<TaskId, std::int64_t, true> hosts_;  // the worker that a task is tied to, counting from 1
    Column<WorkerId, SimulatedWorker> workers_;
    std::vector<WorkerId> first_worker_;
    std::vector<std::vector<WorkerId>> idle_;  // by kind; may still list some that have found work
    std::vector<std::size_t> waking_;          // by kind
    std::vector<WorkerId> woken_;
    std::vector<NodeId> newly_ready_;
    std::vector<NodeId> roots_;  // until the process starts
    Column<DataId, TaskId> held_;
    std::map<DataId, std::deque<StrandId>> parked_;
    std::vector<Throttle>::const_iterator next_throttle_;
    Ns end_ns_ = 0;
    std::size_t finished_nodes_ = 0;
    std::uint64_t finished_tasks_ = 0;
};

}  // namespace taskscope
