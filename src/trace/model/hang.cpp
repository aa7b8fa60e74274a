#include "trace/model/hang.hpp"

#include <fmt/format.h>
#include <set>

namespace taskscope {

std::string describe(const BlockedCall& call) {
    std::string text = call.name;
    if (call.peer >= 0) text += fmt::format(" for rank {}", call.peer);
    if (call.tag >= 0) text += fmt::format(", tag {}", call.tag);
    return call.site.empty() ? text : fmt::format("{}, at {}", text, call.site);
}

std::vector<std::int32_t> cycle_among(const BlockedRanks& blocked) {
    std::set<std::int32_t> visited;
    for (const auto& entry : blocked) {
        std::vector<std::int32_t> chain;
        std::int32_t rank = entry.first;
        for (; blocked.contains(rank) && visited.insert(rank).second; rank = blocked.at(rank).peer)
            chain.push_back(rank);
        if (const auto again = std::find(chain.begin(), chain.end(), rank); again != chain.end())
            return {again, chain.end()};
    }
    return {};
}

std::string describe_cycle(const std::vector<std::int32_t>& cycle) {
    constexpr std::size_t kMostShown = 16;
    return fmt::format("{} -> {}{}", fmt::join(std::span(cycle).first(std::min(cycle.size(), kMostShown)), " -> "),
                       cycle.size() > kMostShown ? "... -> " : "", cycle.front());
}

}  // namespace taskscope
