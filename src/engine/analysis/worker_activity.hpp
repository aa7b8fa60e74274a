// What was observed on a worker itself, as stretches that tile its lifetime.
#pragma once

#include "engine/analysis/cause.hpp"
#include "trace/model/phases.hpp"

namespace taskscope {

// What was seen on it; nothing while it is idle, which only the graph can explain.
using Activity = std::optional<Cause>;

// Calls `visit(interval, activity)` in order of time, for non-empty intervals only, cut to `window`. Right before a
// strand that begins within the window, it calls `at_strand(strand, begin_ns)`.
template <typename Visit, typename AtStrand>
[[gnu::flatten]] void for_each_activity(const Process& process, const Phases& phases, const Thread& thread,
                                        const Interval& window, Visit visit, AtStrand at_strand) {
    if (!thread.worker) return;
    const StrandTable& strands = process.strands;
    const Interval life{std::max(thread.worker->lifetime.begin_ns, window.begin_ns),
                        std::min(thread.worker->lifetime.end_ns, window.end_ns)};
    Ns now_ns = life.begin_ns;
    const auto advance = [&](Ns until_ns, Activity activity) {
        until_ns = std::min(until_ns, life.end_ns);
        if (until_ns <= now_ns) return;
        visit(Interval{now_ns, until_ns}, activity);
        now_ns = until_ns;
    };
    auto state = std::partition_point(thread.states.begin(), thread.states.end(),
                                      [&](const State& s) { return s.interval.end_ns <= window.begin_ns; });
    const auto pass_states = [&](Ns until_ns, Activity background) {
        for (; state != thread.states.end() && state->interval.begin_ns < until_ns; ++state) {
            advance(state->interval.begin_ns, background);
            advance(state->interval.end_ns, cause_of(state->kind));
        }
    };
    const auto gap_after = [&](StrandId strand) {
        return strands.has(strand, strand_flag::kRuntimeAfter) ? Cause::Runtime : Activity();
    };
    const StrandId first =
        thread.strands.partition_point([&](StrandId strand) { return strands.end_ns[strand] < window.begin_ns; });
    Activity gap = first == thread.strands.first ? Activity() : gap_after(first - 1);
    for (const StrandId strand : IdRange<StrandId>{first, thread.strands.last}) {
        const Ns begin_ns = strands.begin_ns[strand];
        if (begin_ns >= window.end_ns) break;
        if (state != thread.states.end()) pass_states(begin_ns, gap);
        advance(begin_ns, gap);
        if (begin_ns >= window.begin_ns) at_strand(strand, begin_ns);
        const TaskKind kind = process.tasks.kind[strands.task[strand]];
        const Ns end_ns = std::min(strands.end_ns[strand], life.end_ns);
        while (kind == TaskKind::Thread && !process.communication.rank_is_worker && now_ns < end_ns) {
            const Phase* phase = phases.next_from(now_ns);
            advance(phase != nullptr ? std::min(phase->interval.begin_ns, end_ns) : end_ns, Cause::Serial);
            if (phase != nullptr) advance(std::min(phase->interval.end_ns, end_ns), Cause::Executing);
        }
        advance(end_ns, kind == TaskKind::Helper ? Cause::Runtime : Cause::Executing);
        gap = gap_after(strand);
    }
    pass_states(life.end_ns, gap);
    advance(life.end_ns, gap);
}

// How long the thread was in a state just before this strand, which must be one of its own.
Ns state_before_ns(const Process& process, const Thread& thread, StrandId strand, StateKind kind);

// How long the worker was held up by input data just before it.
inline Ns fetch_before_ns(const Process& process, const Thread& thread, StrandId strand) {
    return state_before_ns(process, thread, strand, StateKind::Fetching);
}

// The gap before the strand, if its task spent that inside MPI; otherwise it is empty.
Interval call_before(const Process& process, const Thread& thread, StrandId strand);
// The last state that ends within that gap, or null.
const State* last_state_before(const Process& process, const Thread& thread, StrandId strand);

}  // namespace taskscope
