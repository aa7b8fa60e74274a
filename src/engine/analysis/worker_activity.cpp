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

const State* last_state_before(const Process& process, const Thread& thread, StrandId strand) {
    const auto after = std::partition_point(thread.states.begin(), thread.states.end(), [&](const State& s) {
        return s.interval.end_ns <= process.strands.begin_ns[strand];
    });
    const Ns free_ns = strand == thread.strands.first ? 0 : process.strands.end_ns[strand - 1];
    return after != thread.states.begin() && (after - 1)->interval.end_ns > free_ns ? &*(after - 1) : nullptr;
}

Interval call_before(const Process& process, const Thread& thread, StrandId strand) {
    if (!process.communication.observed || strand == thread.strands.first || process.strands.next[strand - 1] != strand)
        return {};
    const State* state = last_state_before(process, thread, strand);
    const bool in_mpi =
        state != nullptr && (state->kind == StateKind::Communicating || state->kind == StateKind::Joining);
    return in_mpi ? Interval{process.strands.end_ns[strand - 1], process.strands.begin_ns[strand]} : Interval();
}

}  // namespace taskscope
