#include "analysis/causes.hpp"

#include <map>

#include "analysis/idle_sweep.hpp"
#include "analysis/message_waits.hpp"
#include "analysis/pending_tasks.hpp"
#include "analysis/worker_activity.hpp"
#include "model/window.hpp"

namespace taskscope {
namespace {

Cause cause_of(Activity activity) {
    switch (activity) {
        case Activity::Executing: return Cause::Executing;
        case Activity::Serial: return Cause::Serial;
        case Activity::Runtime: return Cause::Runtime;
        case Activity::Fetching: return Cause::Transfer;
        case Activity::Communicating: return Cause::Communication;
        default: return Cause::Unknown;
    }
}

void observe_worker(const Process& process, const Phases& phases, ThreadId id, IdleSweep* idle, TimeAccount& account) {
    const Thread& thread = process.threads[id];
    WorkerTime worker{id};
    if (idle != nullptr) idle->begin_worker(account.workers.size());
    for_each_activity(process, phases, thread, [&](const Interval& interval, Activity activity) {
        if (activity == Activity::Idle) worker.idle_ns += interval.duration_ns();
        if (activity == Activity::Idle && idle != nullptr) return idle->add_idle(interval);
        if (activity == Activity::Fetching && idle != nullptr) idle->add(IdleSweep::kFetching, interval);
        worker.by_cause[cause_of(activity)] += interval.duration_ns();
        account.over_time[cause_of(activity)].add(interval);
    });
    for (const Cause cause : kCauses) account.total[cause] += worker.by_cause[cause];
    account.runtime_calls_ns += worker.by_cause[Cause::Runtime];
    for (const StrandId strand : thread.strands) {
        if (process.strands.has(strand, strand_flag::kEndsTask) && process.tasks.counted(process.strands.task[strand]))
            ++worker.tasks;
    }
    const bool reports_sleep =
        std::any_of(process.runtimes.begin(), process.runtimes.end(), [](const Runtime& r) { return r.reports_sleep; });
    for (const Sleep& sleep : thread.sleeps) worker.sleeping_ns += sleep.asleep_ns;
    if (!reports_sleep) worker.sleeping_ns = worker.idle_ns;
    account.workers.push_back(worker);
}

void add_ready_strands(const Process& process, const Turns& turns, const Thread& thread, IdleSweep& idle) {
    const bool calls_mpi = process.communication.observed;
    for (const StrandId strand : thread.strands) {
        if (calls_mpi && strand != thread.strands.first && blocked_after_ns(process, thread, strand - 1) > 0) continue;
        idle.add_ready({turns.ready_ns(strand), process.strands.begin_ns[strand]});
    }
}

// In the order of submission, which is that of the dependencies in memory.
void add_awaited_tasks(const Process& process, const Phases& phases, const StrandGraph& graph,
                       const Column<ThreadId, IdleSweep*>& sweeps) {
    const Submissions submissions(process, phases, graph);
    const MessageWaits messages(process, graph);
    for (const TaskId task : process.tasks.ids()) {
        const StrandId first = process.tasks.first_strand[task];
        if (!first || process.tasks.kind[task] != TaskKind::Explicit) continue;
        const Interval unsubmitted = submissions.awaited(task);
        const Interval lacking = messages.awaited(task);
        if (unsubmitted.duration_ns() <= 0 && lacking.duration_ns() <= 0) continue;
        if (IdleSweep* idle = sweeps[process.thread_of(first)]) {
            idle->add(IdleSweep::kUnsubmitted, unsubmitted);
            idle->add(IdleSweep::kLackingMessage, lacking);
        }
    }
}

void observe_and_explain(const Process& process, const Phases& phases, const StrandGraph& graph, bool keep_stretches,
                         TimeAccount& account) {
    std::map<std::string, IdleSweep> by_kind;
    Column<ThreadId, IdleSweep*> sweeps(process.threads.size(), nullptr);
    const Turns turns(process, graph);
    for (const ThreadId id : process.threads.ids()) {
        const Thread& thread = process.threads[id];
        if (!thread.worker) continue;
        IdleSweep& idle = *(sweeps[id] = &by_kind[thread.worker->kind]);
        idle.reserve(process.strands.size());
        observe_worker(process, phases, id, &idle, account);
        add_ready_strands(process, turns, thread, idle);
    }
    add_awaited_tasks(process, phases, graph, sweeps);
    for (auto& [kind, idle] : by_kind) {
        if (!process.unobserved.submissions.empty()) idle.doubt_readiness();
        for (const Interval& interval : phases.pending()) idle.add(IdleSweep::kUnfinished, interval);
        idle.sweep(account, keep_stretches ? &account.idle_stretches[kind] : nullptr);
    }
}

// A trace that keeps statistics only has no strands, but knows each worker's totals.
void take_totals(const Process& process, const Totals& totals, TimeAccount& account) {
    std::map<ThreadId, const Totals::OfWorker*> known;
    for (const Totals::OfWorker& worker : totals.workers) known[worker.thread] = &worker;
    account.total = {};
    account.runtime_calls_ns = 0;
    for (WorkerTime& worker : account.workers) {
        const Ns life_ns = process.threads[worker.thread].worker.value().lifetime.duration_ns();
        const Totals::OfWorker own = known.contains(worker.thread) ? *known[worker.thread] : Totals::OfWorker();
        worker = {worker.thread, own.tasks, 0, own.sleeping_ns};
        account.total[Cause::Executing] += worker.by_cause[Cause::Executing] = std::min(own.executing_ns, life_ns);
        account.total[Cause::Unknown] += worker.by_cause[Cause::Unknown] = life_ns - worker.by_cause[Cause::Executing];
    }
}

}  // namespace

Cause cause_of(StateKind state) { return cause_of(activity_in(state)); }

std::string_view name_of(Cause cause) {
    constexpr PerCause<std::string_view> kNames{
        {"executing", "runtime", "dependencies", "submission", "transfer", "communication", "serial", "unknown"}};
    return kNames[cause];
}

std::string_view meaning_of(Cause cause) {
    constexpr PerCause<std::string_view> kMeanings{
        {"", "in the runtime, or a task ready but not dispatched", "idle: no submitted task was ready",
         "idle: a runnable task was not yet submitted", "waiting for input data",
         "in MPI, or idle: a task lacked only a message", "no task in flight: the main program alone",
         "the trace does not tell"}};
    return kMeanings[cause];
}

TimeAccount account_for_time(const Process& process, const Phases& phases, const StrandGraph* graph, std::size_t bins,
                             bool keep_idle_stretches) {
    TimeAccount account{graph != nullptr};
    account.over_time.values.fill(TimeBins({0, process.duration_ns}, bins));
    if (graph != nullptr) {
        observe_and_explain(process, phases, *graph, keep_idle_stretches, account);
    } else {
        for (const ThreadId id : process.threads.ids()) {
            if (process.threads[id].worker) observe_worker(process, phases, id, nullptr, account);
        }
    }
    account.starved = united(std::move(account.starved));
    if (process.measurements.totals) take_totals(process, *process.measurements.totals, account);
    const auto id_of = [&](const WorkerTime& worker) { return process.threads[worker.thread].worker.value().id; };
    std::stable_sort(account.workers.begin(), account.workers.end(),
                     [&](const auto& a, const auto& b) { return id_of(a) < id_of(b); });
    return account;
}

}  // namespace taskscope
