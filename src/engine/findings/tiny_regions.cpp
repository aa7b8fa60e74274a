#include <fmt/format.h>
#include <map>

#include "engine/findings/loop_rules.hpp"

namespace taskscope {
namespace {

constexpr std::uint64_t kFewestExecutions = 1000;
// No runtime costs a tenth of this for a region; if it seems to, its threads lacked a core.
constexpr Ns kLargestTinyLoopNs = 200'000;
constexpr double kLeastCostOfRuntime = 0.1;  // against the work
constexpr std::size_t kMostNamed = 3;

Ns starting_ns(const LoopTotals& loop) { return loop.runtime_ns - loop.mean_requests_ns; }

// One place in the source is one thing to mend, whoever calls it.
std::vector<LoopTotals> tiny_loops_by_place(const Loops& loops) {
    std::map<std::string, LoopTotals> by_place;
    for (LoopTotals loop : loops.all) {
        const Ns work_ns = loop.mean_work_ns + loop.imbalance_ns;
        if (!loop.is_weighed || loop.per_execution(work_ns) > kLargestTinyLoopNs ||
            ratio(starting_ns(loop), std::max<Ns>(1, work_ns)) < kLeastCostOfRuntime)
            continue;
        if (const std::string ending = " from " + loop.caller; loop.name.ends_with(ending))
            loop.name.resize(loop.name.size() - ending.size());
        const auto [place, added] = by_place.try_emplace(loop.name, loop);
        if (!added) place->second.add(loop);
    }
    std::vector<LoopTotals> tiny;
    tiny.reserve(by_place.size());
    for (auto& [name, loop] : by_place) tiny.push_back(std::move(loop));
    std::stable_sort(tiny.begin(), tiny.end(),
                     [](const LoopTotals& a, const LoopTotals& b) { return starting_ns(a) > starting_ns(b); });
    return tiny;
}

std::string merging_remedy(std::span<const LoopTotals> tiny) {
    const LoopDialect dialect = dialect_of(tiny.front());
    if (dialect == LoopDialect::Numba)
        return "Move the calling loop into the compiled function and make that the prange, or drop parallel=True.";
    const bool shared = tiny.front().threads > 1;
    if (dialect == LoopDialect::Library)
        return shared ? "They are a library's own: give it larger problems or fewer threads, or try "
                        "OMP_WAIT_POLICY=active."
                      : "They are a library's own, and on one thread: give it larger problems, or build it without "
                        "OpenMP.";
    std::string remedy = fmt::format(
        "Share out an outer loop instead, or join neighbouring loops in one region, with {} where the next does not "
        "need their results.",
        dialect == LoopDialect::Fortran ? "!$omp end do nowait" : "nowait");
    Ns saved_ns = 0;
    for (const LoopTotals& loop : tiny)
        saved_ns += loop.threads > 1 ? std::max<Ns>(0, loop.length_ns() - loop.work_ns) : 0;
    if (5 * saved_ns > starting_ns(tiny.front()))
        remedy += fmt::format(" Those that cost more than they share would be {} faster as plain serial loops.",
                              format_duration(saved_ns));
    return remedy;
}

// They are all alike, so the evidence is a few pieces in a row, from the middle of the loop's executions.
std::vector<Interval> run_of_pieces(const Process& process, const Loops& loops, const LoopTotals& tiny) {
    constexpr std::size_t kShown = 20;
    std::vector<Interval> pieces;
    for (const LoopPiece& piece : loops.pieces) {
        if (loops.all[piece.loop].name.starts_with(tiny.name)) pieces.push_back(piece.share->interval(process.strands));
    }
    std::ranges::sort(pieces, {}, &Interval::begin_ns);
    const std::span<const Interval> later = std::span(pieces).subspan(pieces.size() / 2);
    return {later.begin(), later.begin() + static_cast<std::ptrdiff_t>(std::min(later.size(), kShown))};
}

}  // namespace

std::optional<Flaw> find_tiny_regions(const Observations& seen) {
    const Loops loops = loops_of(seen.process, seen.graph);
    const std::vector<LoopTotals> tiny = tiny_loops_by_place(loops);
    LoopTotals all;
    for (const LoopTotals& loop : tiny) all.add(loop);
    if (all.count < kFewestExecutions) return std::nullopt;
    std::vector<std::string> places;
    for (const LoopTotals& loop : std::span(tiny).first(std::min(kMostNamed, tiny.size())))
        places.push_back(
            fmt::format("{}, {} for {}", loop.name, count_of(loop.count, "time"), format_duration(starting_ns(loop))));
    if (tiny.size() > places.size()) places.push_back("and " + count_of(tiny.size() - places.size(), "more place"));
    return Flaw{
        .title = "Parallel loops are too short for the runtime",
        .evidence = fmt::format("{} executions give each thread {} of work on average, and starting and ending one "
                                "costs {}: {}.",
                                format_count(all.count), format_duration(all.per_execution(all.mean_work_ns)),
                                format_duration(all.per_execution(starting_ns(all))), fmt::join(places, "; ")),
        .action = merging_remedy(tiny),
        .source = tiny.front().source,
        .observed_ns = std::min(starting_ns(all), seen.process.duration_ns),
        .min_gain = 0.02,
        .change = [](Costs& costs) { costs.team_latencies = false; },
        .intervals = run_of_pieces(seen.process, loops, tiny.front()),
    };
}

}  // namespace taskscope
