#include "engine/analysis/loop_totals.hpp"

#include <fmt/core.h>
#include <array>
#include <map>

namespace taskscope {

std::string_view name_of(LoopSchedule schedule) {
    constexpr std::array<std::string_view, 6> kNames{"", "static", "dynamic", "guided", "auto", "distribute"};
    return kNames.at(static_cast<std::size_t>(schedule));
}

std::string LoopTotals::schedule_text() const {
    return chunk > 0 && schedule != LoopSchedule::Unknown ? fmt::format("{},{}", name_of(schedule), chunk)
                                                          : std::string(name_of(schedule));
}

void LoopTotals::add(const LoopTotals& more) {
    count += more.count;
    threads = std::max(threads, more.threads);
    iterations = iterations && more.iterations ? std::optional(*iterations + *more.iterations) : std::nullopt;
    requests += more.requests;
    for (const auto time : {&LoopTotals::work_ns, &LoopTotals::requests_ns, &LoopTotals::mean_work_ns,
                            &LoopTotals::imbalance_ns, &LoopTotals::runtime_ns, &LoopTotals::mean_requests_ns})
        this->*time += more.*time;
    is_weighed = is_weighed || more.is_weighed;
}

void merge_loops(std::vector<LoopTotals>& ours, const std::vector<LoopTotals>& theirs) {
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < ours.size(); ++i) places[ours[i].name] = i;
    for (const LoopTotals& loop : theirs) {
        const auto [place, added] = places.try_emplace(loop.name, ours.size());
        added ? ours.push_back(loop) : ours[place->second].add(loop);
    }
    std::stable_sort(ours.begin(), ours.end(),
                     [](const LoopTotals& a, const LoopTotals& b) { return a.length_ns() > b.length_ns(); });
}

}  // namespace taskscope
