#include "engine/simulate/divide_loops.hpp"

#include "engine/analysis/loops.hpp"

namespace taskscope {
namespace {

// GCC compiles `master` to a plain test, so one member holding all the work is the only sign of it.
constexpr double kLoneWorkShare = 0.98;

// How many threads can have a share of it; none for a league, whose size the program sets.
std::uint64_t most_sharers(const Process& process, const TeamSegment& segment) {
    std::uint64_t most = 0;
    for (const TeamShare& share : segment.shares) {
        for (const LoopNote& note : process.measurements.loops.notes_in(share.strands)) {
            if (note.schedule == LoopSchedule::Distribute) return 0;
            most = std::max(most, note.iterations && note.executions > 0 ? *note.iterations / note.executions
                                                                         : std::uint64_t{UINT32_MAX});
        }
    }
    return most > 0 ? most : UINT32_MAX;
}

}  // namespace

Ns divide_loops(const ReplayModel& model, Costs& costs, std::size_t workers) {
    const std::size_t observed = model.observed.workers;
    const auto shared_ns = [&](const TeamShare& share) {
        Ns now_ns = 0;
        for (const StrandId strand : share.strands) now_ns += costs.work_ns[strand];
        return share.alone_ns == 0 ? now_ns : scaled(now_ns, ratio(share.shared_ns(), share.work_ns));
    };
    Ns divided_ns = 0;
    for (const TeamSegment& segment : model.graph.segments) {
        if (segment.members != observed || !segment.only_computes() || !segment.is_outermost) continue;
        Ns total_ns = 0;
        Ns longest_ns = 0;
        for (const TeamShare& share : segment.shares) {
            total_ns += shared_ns(share);
            longest_ns = std::max(longest_ns, shared_ns(share));
        }
        const auto sharers = static_cast<Ns>(std::min<std::uint64_t>(workers, most_sharers(model.process, segment)));
        if (sharers == 0 || (observed > 1 && ratio(longest_ns, total_ns) > kLoneWorkShare)) continue;
        // Members that the run did not have are not simulated: they would do just what these do.
        for (const TeamShare& share : segment.shares) {
            const bool takes_part = static_cast<Ns>(model.worker_index_of(share.strands.first).rank) < sharers;
            shorten_share(costs.work_ns, share, shared_ns(share) - (takes_part ? total_ns / sharers : 0));
        }
        divided_ns += total_ns;
    }
    return divided_ns;
}

}  // namespace taskscope
