// Explains the idle time of the workers of one kind, slice by slice, by how many of the tasks that they could run were
// pending, and why.
#pragma once

#include "engine/analysis/backlog.hpp"
#include "engine/analysis/causes.hpp"

namespace taskscope {

// Each worker's idle time by cause, in the order of the account's workers.
using IdleShares = std::vector<PerCause<double>>;

class IdleSweep {
public:
    // Adds to `account`, to `shares`, and to `kept` unless that is null. `undispatched` is the cause of a worker being
    // idle while a task is ready.
    IdleSweep(TimeAccount& account, IdleShares& shares, BigVector<IdleStretch>* kept, Cause undispatched);

    // These add to the slice that is swept next, and must lie within it.
    void add(Backlog::Count count, const Interval& interval) {
        if (interval.end_ns <= interval.begin_ns) return;
        add_change(interval.begin_ns, count, 1);
        add_change(interval.end_ns, count, -1);
    }
    void add_change(Ns time_ns, Backlog::Count count, std::int16_t step) {
        changes_.push_back({time_ns, 0, step, count, 0});
    }
    void add_idle(std::uint32_t row, const Interval& interval) {
        changes_.push_back({interval.begin_ns, row, 0, Backlog::kReady, 1});
        changes_.push_back({interval.end_ns, row, 0, Backlog::kReady, -1});
    }
    // A task usually stops being ready when its worker stops being idle, and one change then serves both.
    void add_ready(const Interval& interval) {
        if (interval.end_ns <= interval.begin_ns) return;
        const std::size_t size = changes_.size();
        if (size < 2 || changes_.back().idle_step >= 0 || changes_.back().step != 0 ||
            changes_.back().time_ns != interval.end_ns)
            return add(Backlog::kReady, interval);
        changes_.back().step = -1;
        if (changes_[size - 2].time_ns != interval.begin_ns) return add_change(interval.begin_ns, Backlog::kReady, 1);
        changes_[size - 2].step = 1;
    }

    void sweep(const Interval& slice, Backlog::Counts counts);

private:
    struct Change {
        Ns time_ns;
        std::uint32_t row;  // of the worker that begins or stops being idle
        std::int16_t step;  // of the count
        Backlog::Count count;
        std::int8_t idle_step;
    };

    template <bool kDetailed>
    void sweep_sorted(std::span<const Change> changes, const Interval& slice, Backlog::Counts counts);

    TimeAccount& account_;
    IdleShares& shares_;
    BigVector<IdleStretch>* kept_;
    Cause undispatched_;
    BigVector<Change> changes_;
    BigVector<Change> spare_;
    std::vector<double> reciprocals_;
};

// Adds the stretch, or prolongs the last one if they are alike.
void keep_stretch(const IdleStretch& stretch, BigVector<IdleStretch>& kept);

// To whole nanoseconds that add up to the worker's idle time exactly.
void round_shares(const PerCause<double>& shares, WorkerTime& worker);

}  // namespace taskscope
