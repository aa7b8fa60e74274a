#include "engine/findings/loop_rules.hpp"

namespace taskscope {
namespace {

// A shorter region does well to stay on one thread.
constexpr Ns kShortestWorthSharingNs = 200'000;

std::string widening_remedy(const LoopTotals& loop) {
    switch (dialect_of(loop)) {
        case LoopDialect::Numba: return "Look for a numba.set_num_threads(1) that is still in force there.";
        case LoopDialect::Library:
            return "The region is a library's own: see how that library is told its number of threads.";
        default:
            return "Look at its num_threads and if clauses, at calls of omp_set_num_threads before it, and at "
                   "OMP_DYNAMIC.";
    }
}

}  // namespace

std::optional<Flaw> find_team_of_one(const Observations& seen) {
    if (seen.workers < 2) return std::nullopt;
    const Process& process = seen.process;
    const auto loops = loops_seen(seen);
    // Teams that other threads of the program start may run side by side.
    const auto holds_all_up = [&process](const LoopPiece& piece) {
        return piece.segment->members == 1 && piece.segment->is_outermost &&
               process.threads[process.thread_of(piece.share->strands.first)].main &&
               piece.time_ns / static_cast<Ns>(process.executions_of(piece.segment->team)) >= kShortestWorthSharingNs;
    };
    std::vector<Ns> alone_ns(loops->all.size());
    for (const LoopPiece& piece : loops->pieces) alone_ns[piece.loop] += holds_all_up(piece) ? piece.time_ns : 0;
    const LoopLosses losses(*loops, [&](const LoopTotals& loop) {
        const std::uint64_t iterations = loop.iterations && loop.count > 0 ? *loop.iterations / loop.count : UINT64_MAX;
        const std::uint64_t sharers = std::min<std::uint64_t>(seen.workers, iterations);
        if (sharers < 2 || loop.schedule == LoopSchedule::Distribute) return Ns{0};
        return scaled(alone_ns[static_cast<std::size_t>(&loop - loops->all.data())], 1 - ratio(1, sharers));
    });
    const double idle_share = 1 - seen.share_of_workers(Cause::Executing);
    if (losses.count == 0 || idle_share < seen.share_of_run(losses.total_ns) / 4) return std::nullopt;
    const LoopTotals& loop = loops->all[losses.worst];
    return Flaw{
        .title = "A parallel region runs on one thread",
        .evidence = fmt::format("{} has a team of one for {} ({} of the run), though the program has {}.{}", loop.name,
                                format_duration(alone_ns[losses.worst]),
                                format_percent(seen.share_of_run(alone_ns[losses.worst])),
                                count_of(seen.workers, "thread"), losses.mention_others()),
        .action = widening_remedy(loop),
        .source = loop.source,
        .observed_ns = losses.total_ns,
        .min_gain = 0.03,
        .change =
            [loops, losses, alone_ns, holds_all_up](Costs& costs) {
                for (const LoopPiece& piece : loops->pieces) {
                    const double saved = ratio(losses.lost_ns[piece.loop], alone_ns[piece.loop]);
                    if (holds_all_up(piece)) shorten_share(costs.work_ns, *piece.share, scaled(piece.time_ns, saved));
                }
            },
        .intervals = examples_of(process, *loops, losses.worst),
    };
}

}  // namespace taskscope
