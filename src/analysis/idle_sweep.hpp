// Explains the idle time of the workers of one kind, by how many of the tasks that they could run were pending, and
// why.
#pragma once

#include "analysis/causes.hpp"

namespace taskscope {

class IdleSweep {
public:
    enum Count : std::uint8_t { kReady, kFetching, kLackingMessage, kUnsubmitted, kUnfinished, kCountKinds };

    // Where submissions were not observed, a task that seems ready may not even have existed yet.
    void doubt_readiness() { undispatched_ = Cause::Unknown; }

    void reserve(std::size_t strands) {
        changes_.reserve(3 * strands);
        idle_changes_.reserve(2 * strands);
    }

    // One more task is in that state during the interval.
    void add(Count count, const Interval& interval) {
        if (interval.end_ns <= interval.begin_ns) return;
        changes_.push_back(change_at(interval.begin_ns, std::uint64_t{count} << 1 | kBegins));
        changes_.push_back(change_at(interval.end_ns, std::uint64_t{count} << 1));
    }

    // For each worker in turn: this, then its idle times in order, then the ready times of its strands in order.
    void begin_worker(std::size_t row);
    void add_idle(const Interval& interval) {
        idle_changes_.push_back(change_at(interval.begin_ns, kBegins));
        idle_changes_.push_back(change_at(interval.end_ns, 0));
    }
    void add_ready(const Interval& interval);

    // `kept` may be null.
    void sweep(TimeAccount& account, BigVector<IdleStretch>* kept);

private:
    static constexpr unsigned kCodeBits = 4;
    static constexpr std::uint64_t kBegins = 1;
    static constexpr std::uint64_t kTakesTask = 2;  // on the end of an idle time: one task fewer is ready

    struct IdleWorker {
        std::size_t row;   // in the account
        std::size_t next;  // its changes are [next, end) of `idle_changes_`
        std::size_t end = 0;
        PerCause<double> shares;
    };

    static std::uint64_t change_at(Ns time_ns, std::uint64_t code) {
        return static_cast<std::uint64_t>(time_ns) << kCodeBits | code;
    }
    static Ns time_of(std::uint64_t change) { return static_cast<Ns>(change >> kCodeBits); }

    void advance(Ns until_ns, TimeAccount& account, BigVector<IdleStretch>* kept);

    BigVector<std::uint64_t> changes_;  // of the counts, in no order
    BigVector<std::uint64_t> idle_changes_;
    std::size_t unmatched_ = 0;  // the first idle change that a ready time may still end at
    std::vector<IdleWorker> workers_;
    std::array<std::int32_t, kCountKinds> counts_{};
    Cause undispatched_ = Cause::Runtime;
    std::int32_t idle_ = 0;
    Ns now_ns_ = 0;
    PerCause<double> per_idle_worker_;  // what a worker would have been charged, had it been idle all along
};

}  // namespace taskscope
