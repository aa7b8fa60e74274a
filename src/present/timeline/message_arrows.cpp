#include "present/timeline/message_arrows.hpp"

#include "base/hash.hpp"

namespace taskscope {

MessageArrows::MessageArrows(std::vector<Arrow> arrows) : arrows_(std::move(arrows)) {
    const auto earlier = [](const Arrow& a, const Arrow& b) { return a.flight.begin_ns < b.flight.begin_ns; };
    if (!std::is_sorted(arrows_.begin(), arrows_.end(), earlier))
        std::stable_sort(arrows_.begin(), arrows_.end(), earlier);
    Ns latest_ns = 0;
    for (const Arrow& arrow : arrows_) latest_end_ns_.push_back(latest_ns = std::max(latest_ns, arrow.flight.end_ns));
}

// Arrows are dropped by a hash of their number. A fixed stride would fall in step with the program's own pattern, and
// this way the same ones stay as the view moves.
MessageArrows::Sample MessageArrows::sample(const Interval& range, std::size_t first_lane, std::size_t lane_count,
                                            std::size_t limit) const {
    const auto shown = [&](std::uint32_t lane) { return lane >= first_lane && lane - first_lane < lane_count; };
    Sample result;
    const auto dropped = [&](std::size_t index) {
        return (MixedHash()(MixedHash()(index)) >> 20 & (result.one_in - 1)) != 0;
    };
    std::vector<std::size_t> kept;
    const auto first = std::lower_bound(latest_end_ns_.begin(), latest_end_ns_.end(), range.begin_ns);
    for (auto i = static_cast<std::size_t>(first - latest_end_ns_.begin()); i < size(); ++i) {
        if (dropped(i)) continue;
        const Arrow& arrow = arrows_[i];
        if (arrow.flight.begin_ns > range.end_ns) break;
        if (arrow.flight.end_ns < range.begin_ns || !(shown(arrow.from_lane) || shown(arrow.to_lane))) continue;
        kept.push_back(i);
        while (kept.size() > limit) {
            result.one_in *= 2;
            std::erase_if(kept, dropped);
        }
    }
    for (const std::size_t index : kept) result.arrows.push_back(arrows_[index]);
    return result;
}

}  // namespace taskscope
