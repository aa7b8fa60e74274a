// A phase runs from the first submission after a full wait to the return of the next one. A parallel region is a phase.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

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

    // Calls `visit(interval)` for the times within `window` at which some submitted task or region was unfinished.
    template <typename Visit>
    void for_each_pending(const Interval& window, Visit visit) const {
        const auto earlier = [&](PendingId id) { return pending_end_ns_[id] <= window.begin_ns; };
        const IdRange<PendingId> all = pending_end_ns_.ids();
        for (const PendingId id : IdRange<PendingId>{all.partition_point(earlier), all.last}) {
            const Ns begin_ns = pending_begin_ns_[id];
            if (begin_ns >= window.end_ns) return;
            visit(Interval{std::max(begin_ns, window.begin_ns), std::min(pending_end_ns_[id], window.end_ns)});
        }
    }

private:
    using PendingId = Id<struct PendingTag>;

    std::vector<Phase> phases_;
    PackedColumn<PendingId, Ns> pending_begin_ns_;
    PackedColumn<PendingId, Ns> pending_end_ns_;
};

}  // namespace taskscope
