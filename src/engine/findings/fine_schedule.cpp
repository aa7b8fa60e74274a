#include "engine/findings/loop_rules.hpp"

namespace taskscope {
namespace {

// Requests are timed by a sample, which takes this many to mean anything.
constexpr std::uint64_t kFewestRequests = 5000;
constexpr double kLeastCostOfRequests = 0.1;  // against the work

// One at which requests cost a hundredth of the work, as a round number.
std::uint64_t advised_chunk(const LoopTotals& loop) {
    constexpr double kLargestFactor = 10'000;
    const double factor = std::min(kLargestFactor, 100 * ratio(loop.requests_ns, std::max<Ns>(1, loop.work_ns)));
    std::uint64_t chunk = 10;
    while (static_cast<double>(chunk) < factor * std::max(1U, loop.chunk)) chunk *= 10;
    return chunk;
}

std::string coarsening_remedy(const LoopTotals& loop) {
    if (dialect_of(loop) == LoopDialect::Library)
        return fmt::format("The loop is a library's own. If it has schedule(runtime), set OMP_SCHEDULE=dynamic,{}.",
                           advised_chunk(loop));
    return fmt::format(
        "If its iterations take about equally long, use schedule(static){}; else schedule(dynamic,{}) "
        "or schedule(guided).",
        dialect_of(loop) == LoopDialect::Fortran ? " on its !$omp do" : "", advised_chunk(loop));
}

}  // namespace

std::optional<Flaw> find_fine_schedule(const Observations& seen) {
    const auto loops = loops_seen(seen);
    const LoopLosses losses(*loops, [](const LoopTotals& loop) {
        const bool costly =
            static_cast<double>(loop.requests_ns) > kLeastCostOfRequests * static_cast<double>(loop.work_ns);
        // Each thread has to ask twice, whatever the schedule.
        const bool coarser_helps = loop.requests >= std::max(kFewestRequests, 8 * loop.count * loop.threads);
        return costly && coarser_helps ? loop.mean_requests_ns : 0;
    });
    if (losses.count == 0) return std::nullopt;
    const LoopTotals& loop = loops->all[losses.worst];
    const auto requests = static_cast<Ns>(loop.requests);
    const std::string schedule = loop.schedule_text();
    return Flaw{
        .title = "A loop's schedule is too fine",
        .evidence = fmt::format("In {}{}, threads ask the runtime for iterations {} times. That takes about {} each "
                                "time, and {} of the loop.{}",
                                loop.name, schedule.empty() ? "" : fmt::format(", with schedule({})", schedule),
                                format_count(loop.requests), format_duration(loop.requests_ns / requests),
                                format_percent(ratio(loop.requests_ns, loop.requests_ns + loop.work_ns)),
                                losses.mention_others()),
        .action = coarsening_remedy(loop),
        .source = loop.source,
        .observed_ns = losses.total_ns,
        .idealised = false,
        .min_gain = 0.03,
        .change =
            [loops, losses](Costs& costs) {
                for (const LoopPiece& piece : loops->pieces) {
                    if (losses.lost_ns[piece.loop] > 0) shorten_share(costs.work_ns, *piece.share, piece.requests_ns);
                }
            },
        .intervals = examples_of(seen.process, *loops, losses.worst),
    };
}

}  // namespace taskscope
