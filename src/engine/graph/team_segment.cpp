#include "engine/graph/team_segment.hpp"

namespace taskscope {

void weigh_shares(const Process& process, TeamSegment& segment) {
    const auto was_alone = [&](const TeamShare& share) {
        return process.strands.has(share.strands.last - 1, strand_flag::kAlone);
    };
    for (TeamShare& share : segment.shares) {
        for (const StrandId strand : share.strands) share.work_ns += process.strands.weight_ns(strand);
    }
    if (std::none_of(segment.shares.begin(), segment.shares.end(), was_alone)) return;

    bool has_timed_loop = false;
    bool has_untimed_loop = false;
    Ns shortest_ns = kNever;
    Ns longest_other_ns = kUnobserved;
    for (const TeamShare& share : segment.shares) {
        for (const LoopNote& note : process.measurements.loops.notes_in(share.strands))
            (note.is_timed() ? has_timed_loop : has_untimed_loop) = true;
        shortest_ns = std::min(shortest_ns, share.work_ns);
        if (!was_alone(share)) longest_other_ns = std::max(longest_other_ns, share.work_ns);
    }
    // No runtime but libomp says where a `single nowait` ends. What the others did meanwhile, its thread did too.
    const Ns usual_ns = longest_other_ns != kUnobserved ? longest_other_ns : has_untimed_loop ? shortest_ns : 0;
    for (TeamShare& share : segment.shares) {
        if (!was_alone(share)) continue;
        Ns shared_ns = 2 * usual_ns >= share.work_ns ? share.work_ns : usual_ns;
        if (has_timed_loop && !has_untimed_loop) {
            shared_ns = 0;
            for (const LoopNote& note : process.measurements.loops.notes_in(share.strands)) shared_ns += note.time_ns;
        }
        share.alone_ns = std::max<Ns>(0, share.work_ns - shared_ns);
    }
}

}  // namespace taskscope
