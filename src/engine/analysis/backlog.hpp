// How many tasks are pending, and why, kept by slice of time so that each slice can be swept alone.
#pragma once

#include "engine/analysis/time_slices.hpp"

#include <array>

namespace taskscope {

class Backlog {
public:
    enum Count : std::uint8_t {
        kReady,
        kFetching,
        kLackingMessage,
        kUnsubmitted,
        kUnfinished,
        kWorkersInMpi,
        kMainInMpi,
        kCountKinds
    };
    using Counts = std::array<std::int32_t, kCountKinds>;

    explicit Backlog(const TimeSlices& slices)
        : slices_(slices),
          slice_of_begin_(slices),
          slice_of_end_(slices),
          changes_(slices.size()),
          carried_(slices.size() + 1) {}

    // One more task is in that state during the interval.
    void add(Count count, const Interval& interval) {
        const Ns begin_ns = std::max(interval.begin_ns, slices_[0].begin_ns);
        if (interval.end_ns <= begin_ns) return;
        change(slice_of_begin_(begin_ns), begin_ns, count, 1);
        change(slice_of_end_(interval.end_ns), interval.end_ns, count, -1);
    }

    // The same, up to the slice in which the interval ends. Whoever sweeps that slice adds the rest, which is usually
    // all of it, and then nothing is stored.
    void add_before_last_slice(Count count, const Interval& interval) {
        const std::size_t last = slice_of_end_(interval.end_ns);
        const Ns begin_ns = std::max(interval.begin_ns, slices_[0].begin_ns);
        if (begin_ns >= slices_[last].begin_ns) return;
        change(slice_of_begin_(begin_ns), begin_ns, count, 1);
        --carried_[last][count];
    }

    // After the last addition, and before the two below.
    void finish() {
        for (std::size_t slice = 1; slice < carried_.size(); ++slice) {
            for (std::size_t count = 0; count < kCountKinds; ++count)
                carried_[slice][count] += carried_[slice - 1][count];
        }
    }

    const Counts& at_start_of(std::size_t slice) const { return carried_[slice]; }
    // Calls `visit(time_ns, count, step)`, in no order.
    template <typename Visit>
    void for_each_change(std::size_t slice, Visit visit) const {
        for (const auto& [since_ns, count, step] : changes_[slice])
            visit(std::min(slices_[slice].begin_ns + since_ns, slices_[slice].end_ns), static_cast<Count>(count),
                  static_cast<std::int16_t>(step));
    }

private:
    struct Change {
        Ns since_ns : 58;  // the slice began
        Ns count : 4;
        Ns step : 2;
    };

    void change(std::size_t slice, Ns time_ns, Count count, std::int32_t step) {
        changes_[slice].push_back({time_ns - slices_[slice].begin_ns, count, step});
        carried_[slice + 1][count] += step;
    }

    const TimeSlices& slices_;
    TimeSlices::Finder slice_of_begin_;
    TimeSlices::Finder slice_of_end_;
    std::vector<std::vector<Change>> changes_;  // by slice
    std::vector<Counts> carried_;
};

}  // namespace taskscope
