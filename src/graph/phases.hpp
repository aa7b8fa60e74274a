// A phase runs from the first submission after a full wait to the return of the next one. A parallel region is a phase.
#pragma once

#include "model/process.hpp"

namespace taskscope {

struct Phase {
    Interval interval;
    LabelId opener;  // the kernel or parallel region that was submitted first
    std::uint64_t tasks = 0;
};

// In order, and apart from each other.
class Phases {
public:
    Phases() = default;
    explicit Phases(const Process& process);

    const std::vector<Phase>& all() const { return phases_; }
    // The first that ends after `time_ns`, or null.
    const Phase* next_from(Ns time_ns) const {
        const auto found = std::partition_point(phases_.begin(), phases_.end(),
                                                [&](const Phase& p) { return p.interval.end_ns <= time_ns; });
        return found != phases_.end() ? &*found : nullptr;
    }
    // How much of `interval` lies inside phases.
    Ns inside_ns(const Interval& interval) const {
        Ns total_ns = 0;
        const Phase* const end = phases_.data() + phases_.size();
        for (const Phase* phase = next_from(interval.begin_ns);
             phase != nullptr && phase != end && phase->interval.begin_ns < interval.end_ns; ++phase) {
            total_ns += phase->interval.overlap_ns(interval);
        }
        return total_ns;
    }

    // The times at which some submitted task or region was unfinished, united.
    const std::vector<Interval>& pending() const { return pending_; }

private:
    std::vector<Phase> phases_;
    std::vector<Interval> pending_;
};

}  // namespace taskscope
