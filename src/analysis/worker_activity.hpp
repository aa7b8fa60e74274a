// What was observed on a worker itself, as stretches that tile its lifetime.
#pragma once

#include "graph/phases.hpp"

namespace taskscope {

enum class Activity : std::uint8_t {
    Executing,
    Serial,  // the program's own code, outside any phase
    Runtime,
    Fetching,
    Communicating,
    Unknown,
    Idle
};

inline Activity activity_in(StateKind state) {
    switch (state) {
        case StateKind::Fetching: return Activity::Fetching;
        case StateKind::Assisting: return Activity::Executing;
        case StateKind::Communicating: return Activity::Communicating;
        case StateKind::Joining: return Activity::Serial;
        default: return Activity::Unknown;
    }
}

// Calls `visit(interval, activity)` in order of time, for non-empty intervals only.
template <typename Visit>
void for_each_activity(const Process& process, const Phases& phases, const Thread& thread, Visit visit) {
    if (!thread.worker) return;
    const StrandTable& strands = process.strands;
    const Interval life = thread.worker->lifetime;
    Ns now_ns = life.begin_ns;
    const auto advance = [&](Ns until_ns, Activity activity) {
        until_ns = std::min(until_ns, life.end_ns);
        if (until_ns <= now_ns) return;
        visit(Interval{now_ns, until_ns}, activity);
        now_ns = until_ns;
    };
    auto state = thread.states.begin();
    const auto fill_gap = [&](Ns until_ns, Activity background) {
        for (; state != thread.states.end() && state->interval.begin_ns < until_ns; ++state) {
            advance(state->interval.begin_ns, background);
            advance(state->interval.end_ns, activity_in(state->kind));
        }
        advance(until_ns, background);
    };
    Activity gap = Activity::Idle;
    for (const StrandId strand : thread.strands) {
        fill_gap(strands.begin_ns[strand], gap);
        const TaskKind kind = process.tasks.kind[strands.task[strand]];
        const Ns end_ns = std::min(strands.end_ns[strand], life.end_ns);
        while (kind == TaskKind::Thread && !process.communication.rank_is_worker && now_ns < end_ns) {
            const Phase* phase = phases.next_from(now_ns);
            advance(phase != nullptr ? std::min(phase->interval.begin_ns, end_ns) : end_ns, Activity::Serial);
            if (phase != nullptr) advance(std::min(phase->interval.end_ns, end_ns), Activity::Executing);
        }
        advance(end_ns, kind == TaskKind::Helper ? Activity::Runtime : Activity::Executing);
        gap = strands.has(strand, strand_flag::kRuntimeAfter) ? Activity::Runtime : Activity::Idle;
    }
    fill_gap(life.end_ns, Activity::Idle);
}

// How long the thread was in a state just before this strand, which must be one of its own.
Ns state_before_ns(const Process& process, const Thread& thread, StrandId strand, StateKind kind);

// How long the worker was held up by input data just before it.
inline Ns fetch_before_ns(const Process& process, const Thread& thread, StrandId strand) {
    return state_before_ns(process, thread, strand, StateKind::Fetching);
}

// How long the strand's task was inside MPI before it went on.
Ns blocked_after_ns(const Process& process, const Thread& thread, StrandId strand);

}  // namespace taskscope
