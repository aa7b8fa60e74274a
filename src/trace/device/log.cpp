#include "trace/device/log.hpp"

#include <map>

namespace taskscope::device {
namespace {

// The device's clock is fitted to the host's, and can be off by milliseconds; never by this much.
constexpr Ns kLargestSkewNs = 1'000'000'000;
// Many files round to microseconds.
constexpr Ns kRoundingNs = 1000;

using Report = std::function<void(AnomalyKind, std::string_view, const Activity&)>;

// CUPTI gives the time 0 for what it failed to time.
void drop_untimed(Log& log, const Report& report) {
    Ns first_ns = kNever;
    for (const Activity& activity : log) {
        if (activity.kind <= ActivityKind::Memset && activity.interval.begin_ns != 0)
            first_ns = std::min(first_ns, activity.interval.begin_ns);
    }
    Log kept;
    kept.reserve(log.size());
    for_each_with_call(log, [&](const Activity& activity, const Activity* call) {
        const bool launched = activity.is_operation() && call != nullptr;
        const Ns lead_ns = launched ? call->interval.begin_ns - activity.interval.begin_ns : 0;
        const bool at_zero = activity.kind <= ActivityKind::Memset && activity.interval.begin_ns == 0 &&
                             first_ns != kNever && first_ns > 3600 * kLargestSkewNs;
        if (at_zero || lead_ns > kLargestSkewNs) {
            report(AnomalyKind::Repaired, "GPU records with a time of 0, or long before their launch; set aside",
                   activity);
            return;
        }
        if (lead_ns > kRoundingNs)
            report(AnomalyKind::BackwardEdge, "GPU operations that begin before their launch; the clocks disagree",
                   activity);
        kept.push_back(activity);
    });
    log = std::move(kept);
}

// A stream runs one thing at a time, but for the branches of a graph, and a kernel that lets the next begin early.
void end_overlaps(Log& log, const Report& report) {
    std::map<StreamKey, std::vector<Activity*>> by_stream;
    for (Activity& activity : log) {
        if (activity.is_operation()) by_stream[activity.stream].push_back(&activity);
    }
    for (auto& [stream, operations] : by_stream) {
        std::ranges::stable_sort(operations, {}, [](const Activity* own) { return own->interval.begin_ns; });
        for (std::size_t i = 1; i < operations.size(); ++i) {
            Interval& earlier = operations[i - 1]->interval;
            Interval& later = operations[i]->interval;
            if (earlier.end_ns <= later.begin_ns || operations[i - 1]->correlation == operations[i]->correlation)
                continue;
            if (later.end_ns + kRoundingNs >= earlier.end_ns) {
                // It was let in early, and then waited for the other.
                if (earlier.end_ns - later.begin_ns > kRoundingNs)
                    report(AnomalyKind::Ignored, "starts of GPU operations that overlap the one before in their stream",
                           *operations[i]);
                later = {earlier.end_ns, std::max(earlier.end_ns, later.end_ns)};
                continue;
            }
            report(AnomalyKind::Overlap,
                   "GPU operations that outlast later ones of their stream; cut where the next begins",
                   *operations[i - 1]);
            earlier.end_ns = later.begin_ns;
        }
    }
}

}  // namespace

void screen(Log& log, Anomalies& anomalies, const std::function<std::string(const Activity&)>& place_of) {
    const Report report = [&](AnomalyKind kind, std::string_view what, const Activity& activity) {
        anomalies.note(kind, what, [&] { return place_of(activity); });
    };
    // A call comes before what it caused, and before a call of the driver within it.
    std::ranges::stable_sort(log, {}, [](const Activity& own) {
        return std::tuple(own.correlation, own.kind != ActivityKind::Call, own.interval.begin_ns);
    });
    drop_untimed(log, report);
    end_overlaps(log, report);
}

}  // namespace taskscope::device
