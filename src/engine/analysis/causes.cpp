#include "engine/analysis/causes.hpp"

#include <map>

#include "base/parallel.hpp"
#include "engine/analysis/idle_sweep.hpp"
#include "engine/analysis/message_waits.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "engine/analysis/worker_activity.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

inline void charge(const Interval& interval, Activity activity, WorkerTime& worker, TimeAccount& account) {
    worker.by_cause[activity.value_or(Cause::Unknown)] += interval.duration_ns();
    account.over_time[activity.value_or(Cause::Unknown)].add(interval);
}

// Idle time stays Unknown.
void observe(const Process& process, const Phases& phases, TimeAccount& account) {
    for (WorkerTime& worker : account.workers) {
        const Thread& thread = process.threads[worker.thread];
        const auto visit = [&](const Interval& interval, Activity activity) {
            if (!activity) worker.idle_ns += interval.duration_ns();
            charge(interval, activity, worker, account);
        };
        for_each_activity(process, phases, thread, thread.worker.value().lifetime, visit, [](StrandId, Ns) {});
    }
}

// Stretches of the run are worked on at once, each with an account of its own.
class Explainer {
public:
    Explainer(const Process& process, const Phases& phases, const StrandGraph& graph, bool keep_stretches,
              TimeAccount& account)
        : process_(process),
          phases_(phases),
          graph_(graph),
          keep_stretches_(keep_stretches),
          account_(account),
          exclusions_(process, graph),
          slices_(process),
          backlogs_(process.threads.size(), nullptr) {
        for (std::uint32_t row = 0; row < account.workers.size(); ++row) {
            const ThreadId id = account.workers[row].thread;
            Kind& kind = kinds_.try_emplace(process.threads[id].worker.value().kind, slices_).first->second;
            kind.rows.push_back(row);
            backlogs_[id] = &kind.backlog;
        }
    }

    // Returns the idle time of each worker by cause. The workers' other times are not yet in the account's total.
    IdleShares explain() {
        add_long_ready_strands();
        add_awaited_tasks();
        add_calls_into_mpi();
        for (auto& [name, kind] : kinds_) kind.backlog.finish();
        // Their number does not depend on the machine, so neither does any rounding.
        constexpr std::size_t kMaxParts = 64;
        constexpr std::size_t kSlicesPerPart = 8;
        std::vector<Part> parts(std::min(kMaxParts, slices_.size() / kSlicesPerPart + 1));
        parallel_for(parts.size(), [&](std::size_t i) {
            parts[i] = sweep(slices_.size() * i / parts.size(), slices_.size() * (i + 1) / parts.size());
        });
        IdleShares shares(account_.workers.size());
        for (Part& part : parts) merge(std::move(part), shares);
        return shares;
    }

private:
    struct Kind {
        explicit Kind(const TimeSlices& slices) : backlog(slices) {}

        std::vector<std::uint32_t> rows;  // of its workers in the account
        Backlog backlog;
    };
    struct Part {
        TimeAccount account;
        IdleShares shares;
    };

    // A task that waits inside MPI, or for a lock, is not waiting for a worker.
    bool waits_for_worker(const Thread& thread, StrandId strand) const {
        return call_before(process_, thread, strand).duration_ns() == 0 &&
               process_.locks.wait_before(strand) == nullptr;
    }

    void add_long_ready_strands() {
        for (const WorkerTime& worker : account_.workers) {
            const Thread& thread = process_.threads[worker.thread];
            Backlog& backlog = *backlogs_[worker.thread];
            for (const StrandId strand : thread.strands) {
                if (waits_for_worker(thread, strand))
                    backlog.add_before_last_slice(Backlog::kReady,
                                                  {exclusions_.ready_ns(strand), process_.strands.begin_ns[strand]});
            }
        }
    }

    // In the order of submission, which is that of the dependencies in memory.
    void add_awaited_tasks() {
        const Submissions submissions(process_, phases_, graph_);
        const MessageWaits messages(process_, graph_);
        const Thread* thread = nullptr;
        Backlog* backlog = nullptr;
        for (const TaskId task : process_.tasks.ids()) {
            const StrandId first = process_.tasks.first_strand[task];
            if (!first || process_.tasks.kind[task] != TaskKind::Explicit) continue;
            const Interval unsubmitted = submissions.awaited(task);
            const Interval lacking = messages.awaited(task);
            if (unsubmitted.duration_ns() <= 0 && lacking.duration_ns() <= 0) continue;
            if (thread == nullptr || !thread->strands.contains(first)) {
                const ThreadId id = process_.thread_of(first);
                thread = &process_.threads[id];
                backlog = backlogs_[id];
            }
            if (backlog == nullptr) continue;
            backlog->add(Backlog::kUnsubmitted, unsubmitted);
            backlog->add(Backlog::kLackingMessage, lacking);
        }
    }

    // Not those of a runtime's own thread, which polls whether or not anybody waits.
    void add_calls_into_mpi() {
        for (const Thread& thread : process_.threads) {
            if (process_.communication.rank_is_worker || !(thread.main || thread.worker)) continue;
            for (const State& state : thread.states) {
                if (state.kind != StateKind::Communicating) continue;
                for (auto& [name, kind] : kinds_)
                    kind.backlog.add(thread.worker ? Backlog::kWorkersInMpi : Backlog::kMainInMpi, state.interval);
            }
        }
    }

    Part sweep(std::size_t first_slice, std::size_t last_slice) const {
        Part part{account_, IdleShares(account_.workers.size())};
        // Where submissions were not observed, a task that seems ready may not even have existed yet.
        const Cause undispatched = process_.unobserved.submissions.empty() ? Cause::Runtime : Cause::Unknown;
        for (const auto& [name, kind] : kinds_) {
            IdleSweep idle(part.account, part.shares, keep_stretches_ ? &part.account.idle_stretches[name] : nullptr,
                           undispatched);
            for (std::size_t slice = first_slice; slice < last_slice; ++slice) {
                // With a task for every worker ready all through the slice, there is nothing to sweep.
                const auto ready = static_cast<std::size_t>(kind.backlog.at_start_of(slice)[Backlog::kReady]);
                if (ready >= kind.rows.size() && !keep_stretches_) {
                    for (const std::uint32_t row : kind.rows)
                        observe_supplied_worker(row, slices_[slice], undispatched, part);
                    continue;
                }
                for (const std::uint32_t row : kind.rows) observe_worker(row, slices_[slice], idle, part.account);
                phases_.for_each_pending(slices_[slice],
                                         [&](const Interval& pending) { idle.add(Backlog::kUnfinished, pending); });
                kind.backlog.for_each_change(slice, [&](auto... change) { idle.add_change(change...); });
                idle.sweep(slices_[slice], kind.backlog.at_start_of(slice));
            }
        }
        return part;
    }

    void observe_worker(std::uint32_t row, const Interval& slice, IdleSweep& idle, TimeAccount& account) const {
        WorkerTime& worker = account.workers[row];
        const Thread& thread = process_.threads[worker.thread];
        const auto visit = [&](const Interval& interval, Activity activity) {
            if (!activity) {
                worker.idle_ns += interval.duration_ns();
                return idle.add_idle(row, interval);
            }
            if (activity == Cause::Transfer) idle.add(Backlog::kFetching, interval);
            charge(interval, activity, worker, account);
        };
        for_each_activity(process_, phases_, thread, slice, visit, [&](StrandId strand, Ns begin_ns) {
            if (waits_for_worker(thread, strand))
                idle.add_ready({std::max(exclusions_.ready_ns(strand), slice.begin_ns), begin_ns});
        });
    }

    void observe_supplied_worker(std::uint32_t row, const Interval& slice, Cause undispatched, Part& part) const {
        WorkerTime& worker = part.account.workers[row];
        Ns idle_ns = 0;
        const auto visit = [&](const Interval& interval, Activity activity) {
            if (activity) return charge(interval, activity, worker, part.account);
            idle_ns += interval.duration_ns();
            part.account.over_time[undispatched].add(interval);
        };
        for_each_activity(process_, phases_, process_.threads[worker.thread], slice, visit, [](StrandId, Ns) {});
        worker.idle_ns += idle_ns;
        part.account.total[undispatched] += idle_ns;
        part.shares[row][undispatched] += static_cast<double>(idle_ns);
    }

    void merge(Part part, IdleShares& shares) {
        for (std::size_t row = 0; row < shares.size(); ++row) {
            account_.workers[row].idle_ns += part.account.workers[row].idle_ns;
            account_.workers[row].by_cause += part.account.workers[row].by_cause;
            shares[row] += part.shares[row];
        }
        account_.total += part.account.total;
        for (const Cause cause : kCauses) account_.over_time[cause].merge(part.account.over_time[cause]);
        account_.starved.insert(account_.starved.end(), part.account.starved.begin(), part.account.starved.end());
        for (const auto& [name, stretches] : part.account.idle_stretches) {
            BigVector<IdleStretch>& kept = account_.idle_stretches[name];
            for (const IdleStretch& stretch : stretches) keep_stretch(stretch, kept);
        }
    }

    const Process& process_;
    const Phases& phases_;
    const StrandGraph& graph_;
    bool keep_stretches_;
    TimeAccount& account_;
    Exclusions exclusions_;
    TimeSlices slices_;
    std::map<std::string, Kind> kinds_;
    Column<ThreadId, Backlog*> backlogs_;
};

void add_up_worker(const Process& process, const Phases& phases, WorkerTime& worker) {
    const Thread& thread = process.threads[worker.thread];
    std::uint64_t tasks = 0;
    Ns own_code_ns = 0;  // outside phases, where it counts as serial
    for (const StrandId strand : thread.strands) {
        const TaskId task = process.strands.task[strand];
        if (process.strands.has(strand, strand_flag::kEndsTask) && process.tasks.counted(task)) ++tasks;
        if (process.tasks.kind[task] == TaskKind::Thread)
            own_code_ns += thread.worker.value().lifetime.overlap_ns(process.strands.interval(strand)) -
                           phases.inside_ns(process.strands.interval(strand));
    }
    worker.tasks = tasks;
    worker.useful_ns =
        worker.by_cause[Cause::Executing] + (process.communication.rank_is_worker ? 0 : std::max<Ns>(0, own_code_ns));
    const bool reports_sleep =
        std::any_of(process.runtimes.begin(), process.runtimes.end(), [](const Runtime& r) { return r.reports_sleep; });
    for (const Sleep& sleep : thread.sleeps) worker.sleeping_ns += sleep.asleep_ns;
    if (!reports_sleep) worker.sleeping_ns = worker.idle_ns;
}

// While a stream is idle and its device is not, it waits for the others.
void add_devices(const Process& process, const StrandGraph* graph, bool keep_stretches, TimeAccount& account) {
    account.devices = account_for_devices(process, graph);
    for (const DeviceTime& device : account.devices) {
        account.total += device.total;
        BigVector<IdleStretch> kept;
        for (const DeviceStretch& stretch : device.stretches) {
            account.over_time[stretch.cause].add(stretch.interval);
            if (!keep_stretches) continue;
            IdleStretch idle{stretch.interval};
            const Cause cause = stretch.idle ? stretch.cause : Cause::Dependencies;
            idle.workers[static_cast<std::size_t>(std::ranges::find(kIdleCauses, cause) - kIdleCauses.begin())] = 1;
            keep_stretch(idle, kept);
        }
        if (keep_stretches) account.idle_stretches[pool_of({.kind = "gpu", .device = device.device})] = std::move(kept);
    }
    std::map<ThreadId, WorkerTime> streams;
    for (const DeviceOperation& operation : process.devices.operations) {
        WorkerTime& stream = streams.try_emplace(operation.stream, WorkerTime{operation.stream}).first->second;
        stream.tasks += process.tasks.counted(operation.task) ? 1U : 0U;
        stream.by_cause[cause_of(operation.kind)] += interval_of(process, operation).duration_ns();
    }
    for (auto& [id, stream] : streams) {
        const DeviceTime& device = *std::ranges::lower_bound(
            account.devices, process.threads[id].worker.value().device.value(), {}, &DeviceTime::device);
        stream.useful_ns = stream.by_cause[Cause::Executing];
        stream.idle_ns = stream.sleeping_ns = device.total.sum() - stream.by_cause.sum();
        stream.by_cause += device.idle;
        stream.by_cause[Cause::Dependencies] += stream.idle_ns - device.idle.sum();
        account.workers.push_back(stream);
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
        worker = {worker.thread, own.tasks, 0, own.sleeping_ns, std::min(own.executing_ns, life_ns)};
        account.total[Cause::Executing] += worker.by_cause[Cause::Executing] = std::min(own.executing_ns, life_ns);
        account.total[Cause::Unknown] += worker.by_cause[Cause::Unknown] = life_ns - worker.by_cause[Cause::Executing];
    }
}

}  // namespace

TimeAccount account_for_time(const Process& process, const Phases& phases, const StrandGraph* graph, std::size_t bins,
                             bool keep_idle_stretches) {
    TimeAccount account{graph != nullptr};
    account.over_time.values.fill(TimeBins({0, process.duration_ns}, bins));
    for (const ThreadId id : process.threads.ids()) {
        const std::optional<Worker>& worker = process.threads[id].worker;
        if (worker && !worker->device) account.workers.push_back({id});
    }
    IdleShares shares(account.workers.size());
    if (graph != nullptr && !account.workers.empty()) {
        shares = Explainer(process, phases, *graph, keep_idle_stretches, account).explain();
    } else {
        observe(process, phases, account);
    }
    parallel_for(account.workers.size(),
                 [&](std::size_t row) { add_up_worker(process, phases, account.workers[row]); });
    for (std::size_t row = 0; row < shares.size(); ++row) {
        WorkerTime& worker = account.workers[row];
        account.total += worker.by_cause;
        account.runtime_calls_ns += worker.by_cause[Cause::Runtime];
        round_shares(shares[row], worker);
    }
    add_devices(process, graph, keep_idle_stretches, account);
    account.starved = united(std::move(account.starved));
    if (process.measurements.totals) take_totals(process, *process.measurements.totals, account);
    const auto id_of = [&](const WorkerTime& worker) { return process.threads[worker.thread].worker.value().id; };
    std::stable_sort(account.workers.begin(), account.workers.end(),
                     [&](const auto& a, const auto& b) { return id_of(a) < id_of(b); });
    return account;
}

}  // namespace taskscope
