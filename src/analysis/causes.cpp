#include "analysis/causes.hpp"

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <map>
#include <utility>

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

// The workers of one kind, which can run the same tasks, and the counts that explain their idleness.
class Domain {
public:
    enum Count : std::uint8_t { kReady, kFetching, kLackingMessage, kUnsubmitted, kUnfinished, kCountKinds };

    // Where submissions were not observed, a task that seems ready may not even have existed yet.
    void doubt_readiness() { undispatched_ = Cause::Unknown; }

    void add(Count count, const Interval& interval) {
        if (interval.end_ns <= interval.begin_ns) return;
        const std::uint64_t code = std::uint64_t{count} << 1;
        changes_.push_back(static_cast<std::uint64_t>(interval.begin_ns) << kCodeBits | code | 1);
        changes_.push_back(static_cast<std::uint64_t>(interval.end_ns) << kCodeBits | code);
    }

    void add_idle(std::size_t worker, const Interval& interval) {
        idle_changes_.push_back({interval.begin_ns, static_cast<std::uint32_t>(worker), true});
        idle_changes_.push_back({interval.end_ns, static_cast<std::uint32_t>(worker), false});
    }

    // Each worker's changes come in order, so they only have to be merged.
    void end_worker() { worker_ends_.push_back(idle_changes_.size()); }

    void reserve(std::size_t strands) {
        changes_.reserve(3 * strands);
        idle_changes_.reserve(2 * strands);
    }

    void sweep(TimeAccount& account, BigVector<IdleStretch>* kept) {
        boost::sort::spreadsort::integer_sort(changes_.begin(), changes_.end());
        merge_idle_changes();
        std::vector<PerCause<double>> shares(account.workers.size());
        auto change = changes_.begin();
        for (const IdleChange& idle_change : idle_changes_) {
            for (; change != changes_.end() && static_cast<Ns>(*change >> kCodeBits) < idle_change.time_ns; ++change) {
                advance(static_cast<Ns>(*change >> kCodeBits), account, kept);
                counts_[*change >> 1 & 7] += (*change & 1) != 0 ? 1 : -1;
            }
            advance(idle_change.time_ns, account, kept);
            idle_ += idle_change.begins ? 1 : -1;
            for (const Cause cause : kIdleCauses)
                shares[idle_change.worker][cause] +=
                    idle_change.begins ? -per_idle_worker_[cause] : per_idle_worker_[cause];
        }
        for (std::size_t worker = 0; worker < shares.size(); ++worker)
            round_shares(shares[worker], account.workers[worker]);
    }

private:
    static constexpr unsigned kCodeBits = 4;

    struct IdleChange {
        Ns time_ns;
        std::uint32_t worker;
        bool begins;
    };

    void merge_idle_changes() {
        const auto at = [&](std::size_t run) {
            return idle_changes_.begin() +
                   static_cast<std::ptrdiff_t>(run == 0 ? 0 : worker_ends_[std::min(run, worker_ends_.size()) - 1]);
        };
        for (std::size_t width = 1; width < worker_ends_.size(); width *= 2) {
            for (std::size_t run = 0; run + width < worker_ends_.size(); run += 2 * width) {
                std::inplace_merge(at(run), at(run + width), at(run + 2 * width),
                                   [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
            }
        }
    }

    // Each pending task explains at most one idle worker.
    void advance(Ns until_ns, TimeAccount& account, BigVector<IdleStretch>* kept) {
        const Interval stretch{std::exchange(now_ns_, until_ns), until_ns};
        if (idle_ == 0 || stretch.duration_ns() == 0) return;
        PerCause<std::int32_t> explained;
        std::int32_t left = idle_;
        left -= explained[undispatched_] = std::clamp(counts_[kReady] - counts_[kFetching], 0, left);
        left -= explained[Cause::Communication] = std::min(counts_[kLackingMessage], left);
        left -= explained[Cause::Submission] = std::min(counts_[kUnsubmitted], left);
        explained[counts_[kUnfinished] > 0 ? Cause::Dependencies : Cause::Serial] = left;
        if (explained[Cause::Communication] > 0) account.starved.push_back(stretch);
        for (const Cause cause : kIdleCauses) {
            if (explained[cause] == 0) continue;
            const Ns time_ns = explained[cause] * stretch.duration_ns();
            account.total[cause] += time_ns;
            account.over_time[cause].add(stretch, explained[cause]);
            per_idle_worker_[cause] += ratio(time_ns, idle_);
        }
        if (kept != nullptr) keep(stretch, explained, *kept);
    }

    static void keep(const Interval& interval, const PerCause<std::int32_t>& explained, BigVector<IdleStretch>& kept) {
        IdleStretch stretch{interval};
        for (std::size_t i = 0; i < kIdleCauses.size(); ++i)
            stretch.workers[i] = static_cast<std::uint16_t>(std::min(explained[kIdleCauses[i]], UINT16_MAX));
        if (kept.empty() || kept.back().interval.end_ns != interval.begin_ns || kept.back().workers != stretch.workers)
            return kept.push_back(stretch);
        kept.back().interval.end_ns = interval.end_ns;
    }

    // To whole nanoseconds that add up to the worker's idle time exactly.
    static void round_shares(const PerCause<double>& shares, WorkerTime& worker) {
        if (shares.sum() < 0.5) return;
        Ns left_ns = worker.idle_ns;
        Cause largest = kIdleCauses.front();
        for (const Cause cause : kIdleCauses) {
            const Ns share_ns = std::max<Ns>(0, std::llround(shares[cause]));
            worker.by_cause[cause] += share_ns;
            left_ns -= share_ns;
            if (shares[cause] > shares[largest]) largest = cause;
        }
        worker.by_cause[largest] += left_ns;
    }

    BigVector<std::uint64_t> changes_;  // time, then which count, then 1 for up
    BigVector<IdleChange> idle_changes_;
    std::vector<std::size_t> worker_ends_;
    std::array<std::int32_t, kCountKinds> counts_{};
    Cause undispatched_ = Cause::Runtime;
    std::int32_t idle_ = 0;
    Ns now_ns_ = 0;
    PerCause<double> per_idle_worker_;  // what a worker would have been charged, had it been idle all along
};

void observe_worker(const Process& process, const Phases& phases, ThreadId id, Domain* domain, TimeAccount& account) {
    const Thread& thread = process.threads[id];
    WorkerTime worker{id};
    for_each_activity(process, phases, thread, [&](const Interval& interval, Activity activity) {
        if (activity == Activity::Idle) worker.idle_ns += interval.duration_ns();
        if (activity == Activity::Idle && domain != nullptr) return domain->add_idle(account.workers.size(), interval);
        if (activity == Activity::Fetching && domain != nullptr) domain->add(Domain::kFetching, interval);
        worker.by_cause[cause_of(activity)] += interval.duration_ns();
        account.over_time[cause_of(activity)].add(interval);
    });
    if (domain != nullptr) domain->end_worker();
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

struct PendingTasks {
    Turns turns;
    Submissions submissions;
    MessageWaits messages;
};

void add_pending_tasks(const Process& process, const PendingTasks& pending, const Thread& thread, Domain& domain) {
    for (const StrandId strand : thread.strands) {
        const TaskId task = process.strands.task[strand];
        const bool was_in_mpi = strand != thread.strands.first && blocked_after_ns(process, thread, strand - 1) > 0;
        if (!was_in_mpi) domain.add(Domain::kReady, {pending.turns.ready_ns(strand), process.strands.begin_ns[strand]});
        if (process.tasks.first_strand[task] == strand && process.tasks.kind[task] == TaskKind::Explicit) {
            domain.add(Domain::kUnsubmitted, pending.submissions.awaited(task));
            domain.add(Domain::kLackingMessage, pending.messages.awaited(task));
        }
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
    std::map<std::string, Domain> domains;
    std::optional<PendingTasks> pending;
    if (graph != nullptr)
        pending.emplace(PendingTasks{{process, *graph}, {process, phases, *graph}, {process, *graph}});
    for (const ThreadId id : process.threads.ids()) {
        const Thread& thread = process.threads[id];
        if (!thread.worker) continue;
        if (!pending) {
            observe_worker(process, phases, id, nullptr, account);
            continue;
        }
        Domain& domain = domains[thread.worker->kind];
        domain.reserve(process.strands.size());
        observe_worker(process, phases, id, &domain, account);
        add_pending_tasks(process, *pending, thread, domain);
    }
    for (auto& [kind, domain] : domains) {
        if (!process.unobserved.submissions.empty()) domain.doubt_readiness();
        for (const Interval& interval : phases.pending()) domain.add(Domain::kUnfinished, interval);
        domain.sweep(account, keep_idle_stretches ? &account.idle_stretches[kind] : nullptr);
    }
    account.starved = united(std::move(account.starved));
    if (process.measurements.totals) take_totals(process, *process.measurements.totals, account);
    const auto id_of = [&](const WorkerTime& worker) { return process.threads[worker.thread].worker.value().id; };
    std::stable_sort(account.workers.begin(), account.workers.end(),
                     [&](const auto& a, const auto& b) { return id_of(a) < id_of(b); });
    return account;
}

}  // namespace taskscope
