#include "analysis/idle_sweep.hpp"

#include <utility>

namespace taskscope {
namespace {

void keep(const Interval& interval, const PerCause<std::int32_t>& explained, BigVector<IdleStretch>& kept) {
    IdleStretch stretch{interval};
    for (std::size_t i = 0; i < kIdleCauses.size(); ++i)
        stretch.workers[i] = static_cast<std::uint16_t>(std::min(explained[kIdleCauses[i]], UINT16_MAX));
    if (kept.empty() || kept.back().interval.end_ns != interval.begin_ns || kept.back().workers != stretch.workers)
        return kept.push_back(stretch);
    kept.back().interval.end_ns = interval.end_ns;
}

// To whole nanoseconds that add up to the worker's idle time exactly.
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

}  // namespace

void IdleSweep::begin_worker(std::size_t row) {
    idle_changes_.begin_run();
    workers_.push_back({row});
}

// A task usually stops being ready when its worker stops being idle. One change then serves both, and needs no sorting.
void IdleSweep::add_ready(const Interval& interval) {
    if (interval.end_ns <= interval.begin_ns) return;
    if (!idle_changes_.recode(interval.end_ns, 0, kTakesTask)) return add(kReady, interval);
    changes_.add(interval.begin_ns, std::uint32_t{kReady} << 1 | kBegins);
}

// Each pending task explains at most one idle worker.
inline void IdleSweep::advance(Ns until_ns, TimeAccount& account, BigVector<IdleStretch>* kept) {
    const Interval stretch{std::exchange(now_ns_, until_ns), until_ns};
    if (idle_ == 0 || stretch.duration_ns() == 0) return;
    const double each_ns = ratio(stretch.duration_ns(), idle_);
    std::int32_t left = idle_;
    PerCause<std::int32_t> explained;
    const auto explain = [&](Cause cause, std::int32_t pending) {
        const std::int32_t workers = explained[cause] = std::clamp(pending, 0, left);
        left -= workers;
        account.total[cause] += workers * stretch.duration_ns();
        account.over_time[cause].add(stretch, workers);
        per_idle_worker_[cause] += workers * each_ns;
    };
    explain(undispatched_, counts_[kReady] - counts_[kFetching]);
    if (counts_[kLackingMessage] > 0 && left > 0) {
        explain(Cause::Communication, counts_[kLackingMessage]);
        account.starved.push_back(stretch);
    }
    if (left > 0) {
        explain(Cause::Submission, counts_[kUnsubmitted]);
        explain(counts_[kUnfinished] > 0 ? Cause::Dependencies : Cause::Serial, left);
    }
    if (kept != nullptr) keep(stretch, explained, *kept);
}

void IdleSweep::sweep(TimeAccount& account, BigVector<IdleStretch>* kept) {
    Moments::Reader change(changes_);
    for (Moments::Reader idle(idle_changes_); idle.time_ns() != kNever; idle.next()) {
        for (; change.time_ns() < idle.time_ns(); change.next()) {
            advance(change.time_ns(), account, kept);
            counts_[change.code() >> 1] += (change.code() & kBegins) != 0 ? 1 : -1;
        }
        advance(idle.time_ns(), account, kept);
        const std::int32_t step = (idle.code() & kBegins) != 0 ? 1 : -1;
        idle_ += step;
        counts_[kReady] -= (idle.code() & kTakesTask) != 0 ? 1 : 0;
        for (const Cause cause : kIdleCauses) workers_[idle.run()].shares[cause] -= step * per_idle_worker_[cause];
    }
    for (const IdleWorker& worker : workers_) round_shares(worker.shares, account.workers[worker.row]);
}

}  // namespace taskscope
