#include "engine/analysis/idle_sweep.hpp"

#include <utility>

#include "base/radix_sort.hpp"

namespace taskscope {
namespace {

// Something for each reason for which a worker can be idle.
template <typename T>
struct PerReason {
    T undispatched{};
    T message{};
    T submission{};
    T dependencies{};
    T serial{};

    template <typename Visit>
    void for_each(Cause of_undispatched, Visit visit) const {
        visit(of_undispatched, undispatched);
        visit(Cause::Communication, message);
        visit(Cause::Submission, submission);
        visit(Cause::Dependencies, dependencies);
        visit(Cause::Serial, serial);
    }
    void add(const PerReason<std::int32_t>& workers, T each) {
        undispatched += workers.undispatched * each;
        message += workers.message * each;
        submission += workers.submission * each;
        dependencies += workers.dependencies * each;
        serial += workers.serial * each;
    }
};

// Each pending task explains at most one idle worker.
template <bool kDetailed>
PerReason<std::int32_t> explain(std::int32_t idle, const Backlog::Counts& counts) {
    const auto take = [&](std::int32_t pending) {
        const std::int32_t workers = std::min(std::max(pending, 0), idle);
        idle -= workers;
        return workers;
    };
    const std::int32_t undispatched = take(counts[Backlog::kReady] - counts[Backlog::kFetching]);
    const std::int32_t message = kDetailed ? take(counts[Backlog::kLackingMessage]) : 0;
    const std::int32_t submission = take(counts[Backlog::kUnsubmitted]);
    const bool in_flight = counts[Backlog::kUnfinished] > 0;
    const bool rank_waits =
        kDetailed && (counts[Backlog::kWorkersInMpi] > 0 || (counts[Backlog::kMainInMpi] > 0 && !in_flight));
    const std::int32_t for_mpi = rank_waits ? take(idle) : 0;
    const std::int32_t dependencies = in_flight ? idle : 0;
    return {undispatched, message + for_mpi, submission, dependencies, idle - dependencies};
}

IdleStretch stretch_of(const Interval& interval, const PerReason<std::int32_t>& workers, Cause undispatched) {
    PerCause<std::int32_t> explained;
    workers.for_each(undispatched, [&](Cause cause, std::int32_t count) { explained[cause] = count; });
    IdleStretch stretch{interval};
    for (std::size_t i = 0; i < kIdleCauses.size(); ++i)
        stretch.workers[i] = static_cast<std::uint16_t>(std::min(explained[kIdleCauses[i]], UINT16_MAX));
    return stretch;
}

}  // namespace

IdleSweep::IdleSweep(TimeAccount& account, IdleShares& shares, BigVector<IdleStretch>* kept, Cause undispatched)
    : account_(account), shares_(shares), kept_(kept), undispatched_(undispatched), reciprocals_(1, 0.0) {}

// Whether workers are idle, and why, changes in no pattern, so the loop decides it without a branch.
template <bool kDetailed>
void IdleSweep::sweep_sorted(std::span<const Change> changes, const Interval& slice, Backlog::Counts counts) {
    const TimeBins& bins = account_.over_time[Cause::Serial];
    Interval in_one_bin{slice.begin_ns, std::min(slice.end_ns, bins.end_of_bin_ns(slice.begin_ns))};
    PerReason<Ns> in_bin_ns;
    PerReason<double> per_idle_worker;  // what a worker would have been charged, had it been idle all along
    std::int32_t idle = 0;
    Ns now_ns = slice.begin_ns;
    for (auto change = changes.begin(); now_ns < slice.end_ns || change != changes.end();) {
        const bool changes_in_bin = change != changes.end() && change->time_ns <= in_one_bin.end_ns;
        const Ns until_ns = changes_in_bin ? change->time_ns : in_one_bin.end_ns;
        const Interval stretch{std::exchange(now_ns, until_ns), until_ns};
        const PerReason<std::int32_t> workers = explain<kDetailed>(idle, counts);
        in_bin_ns.add(workers, stretch.duration_ns());
        per_idle_worker.add(workers,
                            static_cast<double>(stretch.duration_ns()) * reciprocals_[static_cast<std::size_t>(idle)]);
        if (kDetailed && idle > 0 && stretch.duration_ns() > 0) {
            if (workers.message > 0 && counts[Backlog::kLackingMessage] > 0) account_.starved.push_back(stretch);
            if (kept_ != nullptr) keep_stretch(stretch_of(stretch, workers, undispatched_), *kept_);
        }
        if (changes_in_bin) {
            counts[change->count] += change->step;
            idle += change->idle_step;
            PerCause<double>& shares = shares_[change->row];
            const double sign = change->idle_step;
            per_idle_worker.for_each(undispatched_, [&](Cause cause, double time_ns) {
                if (kDetailed || cause != Cause::Communication) shares[cause] -= sign * time_ns;
            });
            ++change;
            if (now_ns < slice.end_ns) continue;
        }
        std::exchange(in_bin_ns, {}).for_each(undispatched_, [&](Cause cause, Ns time_ns) {
            account_.total[cause] += time_ns;
            if (time_ns > 0) account_.over_time[cause].add(in_one_bin, ratio(time_ns, in_one_bin.duration_ns()));
        });
        in_one_bin = {now_ns, std::min(slice.end_ns, bins.end_of_bin_ns(now_ns))};
    }
}

void IdleSweep::sweep(const Interval& slice, Backlog::Counts counts) {
    bool detailed = kept_ != nullptr ||
                    counts[Backlog::kLackingMessage] + counts[Backlog::kWorkersInMpi] + counts[Backlog::kMainInMpi] > 0;
    std::size_t idle_changes = 0;
    for (const Change& change : changes_) {
        detailed |= change.count == Backlog::kLackingMessage || change.count >= Backlog::kWorkersInMpi;
        idle_changes += change.idle_step != 0 ? 1 : 0;
    }
    if (idle_changes == 0) return changes_.clear();
    while (reciprocals_.size() <= std::min(idle_changes, shares_.size()))
        reciprocals_.push_back(ratio(1, reciprocals_.size()));
    if (spare_.size() < changes_.size()) spare_.resize(changes_.size());
    const std::span<const Change> sorted = radix_sorted(
        std::span(changes_), std::span(spare_).first(changes_.size()), static_cast<std::uint64_t>(slice.duration_ns()),
        [begin_ns = slice.begin_ns](const Change& change) {
            return static_cast<std::uint64_t>(change.time_ns - begin_ns);
        });
    detailed ? sweep_sorted<true>(sorted, slice, counts) : sweep_sorted<false>(sorted, slice, counts);
    changes_.clear();
}

void keep_stretch(const IdleStretch& stretch, BigVector<IdleStretch>& kept) {
    if (kept.empty() || kept.back().interval.end_ns != stretch.interval.begin_ns ||
        kept.back().workers != stretch.workers)
        return kept.push_back(stretch);
    kept.back().interval.end_ns = stretch.interval.end_ns;
}

void round_shares(const PerCause<double>& shares, WorkerTime& worker) {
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

}  // namespace taskscope
