#include <map>
#include <utility>

#include "engine/findings/loop_rules.hpp"

namespace taskscope {
namespace {

constexpr double kLeastImbalance = 0.1;

std::string balancing_remedy(const LoopTotals& loop) {
    const LoopDialect dialect = dialect_of(loop);
    if (dialect == LoopDialect::Numba)
        return "Call numba.set_parallel_chunksize(n) before it, with n far below the length of the prange, or give "
               "each iteration the same work.";
    if (dialect == LoopDialect::Library)
        return "The loop is a library's own: give it work of even size, or run it on fewer threads.";
    if (loop.iterations && *loop.iterations < 2 * loop.count * loop.threads)
        return fmt::format("It has only {} for {}: add collapse(2), or share out a loop that has more.",
                           count_of(*loop.iterations / loop.count, "iteration"), count_of(loop.threads, "thread"));
    if (loop.schedule == LoopSchedule::Guided || (loop.schedule == LoopSchedule::Dynamic && loop.chunk > 1))
        return fmt::format("Its schedule({}) hands out too much at once: use schedule(dynamic) with a smaller chunk.",
                           loop.schedule_text());
    if (loop.schedule == LoopSchedule::Dynamic) return "Put its longest iterations first, or split them.";
    return fmt::format("Use schedule(dynamic) or schedule(guided){}, or split the iterations by their cost.",
                       dialect == LoopDialect::Fortran ? " on its !$omp do" : "");
}

void even_out(const TeamSegment& segment, Weights& work_ns) {
    const auto shared_ns = [&](const TeamShare& share) {
        Ns now_ns = -share.alone_ns;
        for (const StrandId strand : share.strands) now_ns += work_ns[strand];
        return std::max<Ns>(0, now_ns);
    };
    Ns total_ns = 0;
    for (const TeamShare& share : segment.shares) total_ns += shared_ns(share);
    for (const TeamShare& share : segment.shares)
        shorten_share(work_ns, share, shared_ns(share) - total_ns / segment.members);
}

}  // namespace

std::optional<Flaw> find_unbalanced_loop(const Observations& seen) {
    const Process& process = seen.process;
    const auto loops = loops_seen(seen);
    const LoopLosses losses(*loops, [](const LoopTotals& loop) {
        const Ns mean_ns = loop.mean_work_ns + loop.mean_requests_ns;
        const bool uneven = ratio(loop.imbalance_ns, mean_ns) >= kLeastImbalance;
        return uneven && loop.per_execution(mean_ns + loop.imbalance_ns) > kShortestBalancedLoopNs ? loop.imbalance_ns
                                                                                                   : 0;
    });
    if (losses.count == 0) return std::nullopt;
    const LoopTotals& loop = loops->all[losses.worst];
    std::map<ThreadId, Ns> by_thread_ns;
    for (const LoopPiece& piece : loops->pieces) {
        if (piece.loop == losses.worst) by_thread_ns[process.thread_of(piece.share->strands.first)] += piece.time_ns;
    }
    const auto busiest = std::max_element(by_thread_ns.begin(), by_thread_ns.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
    return Flaw{
        .title = "A parallel loop is unbalanced",
        .evidence = fmt::format("In {}, the slowest thread takes {:.1f} times the mean while the others wait at the "
                                "barrier; the worst is {}.{}",
                                loop.name, 1 + ratio(loop.imbalance_ns, loop.mean_work_ns + loop.mean_requests_ns),
                                process.threads[busiest->first].worker.value().name, losses.mention_others()),
        .action = balancing_remedy(loop),
        .source = loop.source,
        .observed_ns = losses.total_ns,
        .min_gain = 0.03,
        .change =
            [loops, losses](Costs& costs) {
                const TeamSegment* last = nullptr;
                for (const LoopPiece& piece : loops->pieces) {
                    if (losses.lost_ns[piece.loop] > 0 && std::exchange(last, piece.segment) != piece.segment)
                        even_out(*piece.segment, costs.work_ns);
                }
            },
        .intervals = examples_of(process, *loops, losses.worst),
    };
}

}  // namespace taskscope
