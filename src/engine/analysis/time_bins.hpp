// A quantity over time, as its mean in each of some equal bins. Adding an interval takes constant time.
#pragma once

#include <vector>

#include "base/time.hpp"

namespace taskscope {

class TimeBins {
public:
    TimeBins() = default;
    TimeBins(Interval range, std::size_t count)
        : range_(range), bins_per_ns_(ratio(count, range.duration_ns())), partial_(count + 1), steps_(count + 2) {}

    void add(const Interval& interval, double height = 1) {
        if (interval.begin_ns < recent_.begin_ns || interval.end_ns > recent_.end_ns)
            return add_anywhere(interval, height);
        partial_[recent_bin_] += height * bins_per_ns_ * static_cast<double>(std::max<Ns>(0, interval.duration_ns()));
    }

    // Of the same range and count.
    void merge(const TimeBins& other) {
        for (std::size_t i = 0; i < partial_.size(); ++i) partial_[i] += other.partial_[i];
        for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i] += other.steps_[i];
    }

    // Up to when, from `time_ns`, only the sum of what is added matters. A nanosecond that two bins share stands alone.
    Ns end_of_bin_ns(Ns time_ns) const {
        if (time_ns < range_.begin_ns) return range_.begin_ns;
        if (time_ns >= range_.end_ns || bins_per_ns_ == 0) return kNever;
        const auto edge_ns = static_cast<Ns>((std::floor(position(time_ns)) + 1) / bins_per_ns_);
        // Beyond a hundred days, a double no longer holds every nanosecond.
        const Ns least_ns = 1 + (range_.duration_ns() >> 50);
        return std::min(range_.end_ns, std::max(range_.begin_ns + edge_ns, time_ns + least_ns));
    }

    std::vector<double> means() const {
        std::vector<double> result;
        double level = 0;
        for (std::size_t i = 0; i + 1 < partial_.size(); ++i)
            result.push_back(std::max(0.0, (level += steps_[i]) + partial_[i]));
        return result;
    }

private:
    [[gnu::noinline]] void add_anywhere(const Interval& interval, double height) {
        const double from = position(interval.begin_ns);
        const double to = position(interval.end_ns);
        if (to <= from) return;
        const auto first = static_cast<std::size_t>(from);
        const auto last = static_cast<std::size_t>(to);
        if (last != recent_bin_) remember(last);
        if (first == last) {
            partial_[first] += height * (to - from);
            return;
        }
        partial_[first] += height * (static_cast<double>(first + 1) - from);
        partial_[last] += height * (to - static_cast<double>(last));
        steps_[first + 1] += height;
        steps_[last] -= height;
    }

    void remember(std::size_t bin) {
        const auto edge_ns = [&](std::size_t index) { return static_cast<double>(index) / bins_per_ns_; };
        recent_bin_ = bin;
        recent_ = {range_.begin_ns + static_cast<Ns>(std::ceil(edge_ns(bin))),
                   std::min(range_.end_ns, range_.begin_ns + static_cast<Ns>(edge_ns(bin + 1)))};
    }

    double position(Ns time_ns) const {
        return static_cast<double>(std::clamp(time_ns, range_.begin_ns, range_.end_ns) - range_.begin_ns) *
               bins_per_ns_;
    }

    Interval range_;
    double bins_per_ns_ = 0;
    Interval recent_{kNever, -1};  // lies within the bin where the last interval ended, and the next one usually does
    std::size_t recent_bin_ = SIZE_MAX;
    std::vector<double> partial_;
    std::vector<double> steps_;
};

}  // namespace taskscope
