#include <fmt/format.h>

#include "base/text.hpp"
#include "engine/findings/rule.hpp"
#include "trace/model/hang.hpp"

namespace taskscope {

std::optional<Flaw> find_hang(const JobObservations& seen) {
    constexpr std::size_t kMostNamed = 8;
    BlockedRanks blocked;
    std::vector<Interval> waits;
    for (const RankSummary& rank : seen.job.ranks) {
        const Process& process = seen.trace.processes[rank.process];
        const std::optional<BlockedCall>& call = process.communication.blocked;
        if (!call || process.whole_duration_ns ||
            seen.job.life().end_ns - process.origin_ns - call->since_ns < kShortestHangNs)
            continue;
        blocked[rank.rank] = *call;
        waits.push_back({process.origin_ns + call->since_ns - seen.origin_ns, seen.job.life().end_ns - seen.origin_ns});
    }
    const std::vector<std::int32_t> cycle = cycle_among(blocked);
    if (cycle.empty() && blocked.size() < seen.job.ranks.size()) return std::nullopt;
    std::vector<std::int32_t> named = cycle;
    for (const auto& [rank, call] : blocked) {
        if (named.size() < kMostNamed && std::find(cycle.begin(), cycle.end(), rank) == cycle.end())
            named.push_back(rank);
    }
    std::vector<std::string> calls;
    for (const std::int32_t rank : std::span(named).first(std::min(named.size(), kMostNamed)))
        calls.push_back(fmt::format("rank {} was in {}", rank, describe(blocked[rank])));
    if (calls.size() < blocked.size())
        calls.push_back(fmt::format("--json lists {}", count_of(blocked.size() - calls.size(), "more rank")));
    waits.resize(std::min(waits.size(), kMaxExamples));
    return Flaw{.title = cycle.empty() ? "The job hung: every rank was waiting"
                                       : fmt::format("The job ended in a deadlock: ranks {} wait for each other",
                                                     describe_cycle(cycle)),
                .evidence = fmt::format("When it ended, {}.", fmt::join(calls, "; ")),
                .action =
                    "Check that each of these calls has its match, and that the ranks make them in an order in which "
                    "one can go first.",
                .observed_ns = seen.job.life().duration_ns(),
                .distorts = true,
                .intervals = std::move(waits)};
}

}  // namespace taskscope
