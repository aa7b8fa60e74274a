#include "present/timeline/stalls.hpp"

#include "engine/analysis/sample_cursor.hpp"
#include "present/timeline/list_lane.hpp"

namespace taskscope {

std::vector<std::unique_ptr<Lane>> stalls_of(const Process& process, const Thread& thread) {
    const SampledThread* own = samples_of(process, thread);
    if (own == nullptr) return {};
    std::array<ListSource, kStalls.size()> sources;
    SampleCursor cursor(*own);
    for (const StrandId strand : thread.strands) {
        const Interval whole = process.strands.interval(strand);
        if (lies_in_fold(thread, whole)) continue;
        cursor.over(whole, [&](const Sample& sample, double /*amount*/) {
            if (!is_off_core(sample.kind)) return;
            auto& items = sources[sample.kind == SampleKind::Blocked ? 1 : 0].items;
            const Ns free_ns = items.empty() ? 0 : items.back().interval.end_ns;
            const Interval part{std::max({whole.begin_ns, sample.interval.begin_ns, free_ns}),
                                std::min(whole.end_ns, sample.interval.end_ns)};
            const double share = std::min(1.0, ratio(sample.amount, sample.interval.duration_ns()));
            if (part.duration_ns() > 0) items.push_back({part, 0, static_cast<float>(share)});
        });
    }
    std::vector<std::unique_ptr<Lane>> lanes;
    if (std::ranges::all_of(sources, [](const ListSource& source) { return source.items.empty(); })) return lanes;
    for (ListSource& source : sources) lanes.push_back(list_lane(Lane::Kind::Stall, "", "", std::move(source), 1));
    return lanes;
}

}  // namespace taskscope
