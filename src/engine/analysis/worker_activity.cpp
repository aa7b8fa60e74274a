#include "engine/analysis/worker_activity.hpp"

namespace taskscope {

Ns state_before_ns(const Process& process, const Thread& thread, StrandId strand, StateKind kind) {
    const Interval gap{strand == thread.strands.first ? 0 : process.strands.end_ns[strand - 1],
                       process.strands.begin_ns[strand]};
    auto state = std::partition_point(thread.states.begin(), thread.states.end(),
                                      [&](const State& s) { return s.interval.end_ns <= gap.begin_ns; });
    Ns total_ns = 0;
    for (; state != thread.states.end() && state->interval.begin_ns < gap.end_ns; ++state) {
        if (state->kind == kind) total_ns += state->interval.overlap_ns(gap);
    }
    return total_ns;
}

Ns blocked_after_ns(const Process& process, const Thread& thread, StrandId strand) {
    if (!process.communication.observed || process.strands.next[strand] != strand + 1 ||
        !thread.strands.contains(strand + 1))
        return 0;
    return state_before_ns(process, thread, strand + 1, StateKind::Communicating) +
           state_before_ns(process, thread, strand + 1, StateKind::Joining);
}

}  // namespace taskscope
