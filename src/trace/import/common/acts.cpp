#include "trace/import/common/acts.hpp"

namespace taskscope::import {
namespace {

void note_loop(LabelId name, Ns time_ns, ThreadBuilder& builder) {
    if (const StrandId strand = builder.running_strand()) {
        builder.facts().measurements.loops.notes.push_back(
            {.strand = strand, .name = name, .executions = 1, .time_ns = time_ns});
    }
}

void play_lock(const Act& act, const Interval& interval, ThreadBuilder& builder, const Stage& stage) {
    if (!builder.running_strand()) return;
    if (act.kind == Act::Kind::AcquireLock) return add_lock_wait(act.value, stage.label(act.name), interval, builder);
    add_lock_hold(act.value, stage.label(act.name), interval, 1, builder);
    builder.facts().locks.hand_overs.push_back({act.value, builder.running_strand(), {}, interval.end_ns});
}

void play_act(const Act& act, ThreadBuilder& builder, const Stage& stage) {
    using enum Act::Kind;
    const Ns now_ns = std::max(builder.now_ns(), act.time_ns - stage.origin_ns);
    const auto since = [&] { return Interval{std::clamp<Ns>(act.since_ns - stage.origin_ns, 0, now_ns), now_ns}; };
    if (act.kind == AcquireLock || act.kind == ReleaseLock) play_lock(act, since(), builder, stage);
    builder.at(now_ns);
    switch (act.kind) {
        case Submit:
            return builder.submit(act.task, stage.tasks.kernel[act.task], stage.tasks.kind[act.task], act.detail);
        case BeginTask: return builder.begin_task(act.task);
        case BeginPart: return builder.begin_part(act.task, TaskId(act.value));
        case EndTask: return builder.end_task();
        case SuspendTask: return builder.suspend_task();
        case BeginWait: return builder.begin_wait(static_cast<WaitKind>(act.detail));
        case WaitFor: return builder.wait_for(act.task);
        case WaitForThread: return builder.wait_for(stage.threads[act.value]->facts().thread.own_task);
        case EndWait: return builder.end_wait();
        case BeginGroup: return builder.begin_group();
        case EnterRuntime: return builder.enter_runtime();
        case LeaveRuntime: return builder.leave_runtime();
        case RunAlone: return builder.mark_alone();
        case EndLoop: return note_loop(stage.label(act.name), since().duration_ns(), builder);
        default: return;
    }
}

}  // namespace

void play(Pile<Act>& acts, Pile<State>& states, ThreadBuilder& builder, const Stage& stage) {
    const State* state = states.begin();
    const auto play_states_before = [&](Ns time_ns) {
        for (; state != states.end() && state->interval.begin_ns < time_ns; ++state) {
            builder.at(std::max(builder.now_ns(), state->interval.begin_ns - stage.origin_ns)).begin_state(state->kind);
            const Ns end_ns = std::min(state->interval.end_ns, time_ns) - stage.origin_ns;
            builder.at(std::max(builder.now_ns(), end_ns)).end_state();
        }
    };
    acts.consume([&](const Act& act) {
        play_states_before(act.time_ns);
        play_act(act, builder, stage);
    });
    play_states_before(kNever);
    states = {};
}

}  // namespace taskscope::import
