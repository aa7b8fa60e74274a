#include "trace/import/chrome/flows.hpp"

namespace taskscope::import::chrome {
namespace {

std::size_t count_beginning_before(const Track& track, Ns time_ns) {
    const Slice* later = std::partition_point(track.slices.begin(), track.slices.end(),
                                              [&](const Slice& slice) { return slice.interval.begin_ns < time_ns; });
    return static_cast<std::size_t>(later - track.slices.begin());
}

class FlowBinder {
public:
    FlowBinder(Timeline& timeline, Nesting& nesting, Draft& draft)
        : timeline_(timeline), nesting_(nesting), draft_(draft) {}

    Pile<Flow> bind() {
        Pile<FlowPoint>& points = timeline_.flow_points;
        std::sort(points.begin(), points.end(), [](const FlowPoint& a, const FlowPoint& b) {
            return std::tie(a.key, a.time_ns, a.event) < std::tie(b.key, b.time_ns, b.event);
        });
        for (FlowPoint* first = points.begin(); first != points.end();) {
            FlowPoint* last = std::find_if(first, points.end(), [&](const auto& p) { return p.key != first->key; });
            if (last - first == 2 && first[0].phase == 'f' && first[1].phase == 's') std::swap(first[0], first[1]);
            follow({first, last});
            first = last;
        }
        points = {};
        return std::move(flows_);
    }

private:
    void follow(std::span<const FlowPoint> points) {
        const FlowPoint* source = nullptr;
        bool arrived = true;
        const auto leave_source = [&] {
            if (!arrived && source->kind != FlowKind::Launch)
                report(AnomalyKind::NeverEnded, "flows that never arrive; ignored", *source);
        };
        for (const FlowPoint& point : points) {
            if (point.phase == 's') leave_source();
            if (point.phase != 's' && source != nullptr) join(*source, point);
            if ((point.phase == 'f' || point.phase == 'e') && source == nullptr && point.kind != FlowKind::Launch)
                report(AnomalyKind::NeverBegun, "flows that never start; ignored", point);
            arrived = point.phase != 's';
            if (point.phase != 'f') source = point.phase != 'e' ? &point : nullptr;
        }
        leave_source();
    }

    FlowEnd around(const FlowPoint& point) {
        const Track& track = *point.track;
        std::uint32_t slice =
            nesting_.slice_around(track, point.time_ns, count_beginning_before(track, point.time_ns + 1));
        while (point.slice_name && slice != FlowEnd::kNoSlice && track.slices[slice].name != point.slice_name)
            slice = nesting_.parent_of(track, slice);
        return {point.track, slice, point.time_ns};
    }

    void join(const FlowPoint& start, const FlowPoint& end) {
        Flow flow{around(start), around(end), start.kind, end.event};
        const std::size_t next = count_beginning_before(*end.track, end.time_ns);
        if ((end.binds_to_next || !flow.to) && next < end.track->slices.size())
            flow.to.slice = static_cast<std::uint32_t>(next);
        // Where one slice ends and the next begins, the start is the former's unless the latter could precede the end.
        if (flow.from && flow.to && (*flow.from).interval.begin_ns == start.time_ns && !start.slice_name &&
            (*flow.from).interval.end_ns > (*flow.to).interval.begin_ns) {
            const std::uint32_t before =
                nesting_.slice_around(*start.track, start.time_ns, count_beginning_before(*start.track, start.time_ns));
            if (before != FlowEnd::kNoSlice && start.track->slices[before].interval.end_ns == start.time_ns)
                flow.from.slice = before;
        }
        if (flow.to && (flow.from || flow.kind == FlowKind::Launch || timeline_.producer == Producer::Browser))
            return void(flows_.push_back(flow));
        report(AnomalyKind::Repaired, "flows with an end in no slice; ignored", flow.to ? start : end);
    }

    void report(AnomalyKind kind, std::string_view what, const FlowPoint& point) {
        draft_.note(kind, what, [&] { return timeline_.place_of(point.event); });
    }

    Timeline& timeline_;
    Nesting& nesting_;
    Draft& draft_;
    Pile<Flow> flows_;
};

}  // namespace

std::uint32_t Nesting::parent_of(const Track& track, std::uint32_t slice) {
    std::vector<std::uint32_t>& parents = parents_[&track];
    if (!parents.empty()) return parents[slice];
    std::vector<std::uint32_t> open;
    for (std::uint32_t i = 0; i < track.slices.size(); ++i) {
        while (!open.empty() && track.slices[open.back()].interval.end_ns < track.slices[i].interval.end_ns)
            open.pop_back();
        if (open.size() == kMaxNesting) throw LimitExceeded{kMaxNesting, kOpenIntervals};
        parents.push_back(open.empty() ? FlowEnd::kNoSlice : open.back());
        if (track.slices[i].interval.duration_ns() > 0) open.push_back(i);
    }
    return parents[slice];
}

std::uint32_t Nesting::slice_around(const Track& track, Ns time_ns, std::size_t count) {
    std::uint32_t slice = count > 0 ? static_cast<std::uint32_t>(count - 1) : FlowEnd::kNoSlice;
    while (slice != FlowEnd::kNoSlice && track.slices[slice].interval.end_ns < time_ns) slice = parent_of(track, slice);
    return slice;
}

Pile<Flow> bind_flows(Timeline& timeline, Nesting& nesting, Draft& draft) {
    return FlowBinder(timeline, nesting, draft).bind();
}

}  // namespace taskscope::import::chrome
