// Explains the idle time of the workers of one kind, by how many of the tasks that they could run were pending, and
// why.
#pragma once

#include "analysis/causes.hpp"
#include "base/moments.hpp"

namespace taskscope {

class IdleSweep {
public:
    enum Count : std::uint8_t { kReady, kFetching, kLackingMessage, kUnsubmitted, kUnfinished, kCountKinds };

    // Where submissions were not observed, a task that seems ready may not even have existed yet.
    void doubt_readiness() { undispatched_ = Cause::Unknown; }

    void reserve(std::size_t strands) {
        changes_.reserve(4 * strands);
        idle_changes_.reserve(3 * strands);
    }

    // One more task is in that state during the interval.
    void add(Count count, const Interval& interval) {
        if (interval.end_ns <= interval.begin_ns) return;
        changes_.add(interval.begin_ns, std::uint32_t{count} << 1 | kBegins);
        changes_.add(interval.end_ns, std::uint32_t{count} << 1);
    }

    // For each worker in turn: this, then its idle times in order, then the ready times of its strands in order.
    void begin_worker(std::size_t row);
    void add_idle(const Interval& interval) {
        idle_changes_.append(interval.begin_ns, kBegins);
        idle_changes_.append(interval.end_ns, 0);
    }
    void add_ready(const Interval& interval);

    // `kept` may be null.
    void sweep(TimeAccount& account, BigVector<IdleStretch>* kept);

private:
    static constexpr std::uint32_t kBegins = 1;
    static constexpr std::uint32_t kTakesTask = 2;  // on the end of an idle time: one task fewer is ready

    struct IdleWorker {
        std::size_t row;  // in the account
        PerCause<double> shares;
    };

    void advance(Ns until_ns, TimeAccount& account, BigVector<IdleStretch>* kept);

    Moments changes_;       // of the counts
    Moments idle_changes_;  // a run for each worker
    std::vector<IdleWorker> workers_;
    std::array<std::int32_t, kCountKinds> counts_{};
    Cause undispatched_ = Cause::Runtime;
    std::int32_t idle_ = 0;
    Ns now_ns_ = 0;
    PerCause<double> per_idle_worker_;  // what a worker would have been charged, had it been idle all along
};

}  // namespace taskscope
