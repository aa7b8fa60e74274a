// A task's way from its release to its end.
#include <taskscope/messages.h>
#include <atomic>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/parsec/fields.hpp"
#include "inproc/adapters/parsec/remote.hpp"
#include "inproc/adapters/parsec/streams.hpp"

namespace taskscope::adapters::parsec {

namespace {

constexpr int kRunAgain = -1;
constexpr int kContinuesElsewhere = -4;

thread_local bool t_released_here;  // what the thread schedules next has been announced
thread_local bool t_scheduling;

// The producer is a copy on the stack, which PaRSEC makes from the message.
void note_remote_input(const Release& release, const Task* successor, const Task* copy) {
    TaskState& producer = g_tasks[copy];
    if (const std::uint64_t key = Description(copy).identity(); key != producer.key) {
        producer.renew();
        producer.key = key;
    }
    const Description description(successor);
    const taskscope_task opening = description.taskpool().opening;
    bool was_announced = false;
    const taskscope_task consumer = announce(description, was_announced);
    if (!was_announced && opening != 0) taskscope_task_submitted_with(consumer, opening);
    taskscope_task_depends(consumer, release.receive(producer, opening));
    t_released_here = true;
}

// PTG calls it for each dependency that a completed task fulfils, on the task's own rank and where its outputs arrive.
void on_release(Call& call, Stream* /*stream*/, const Task* successor, const Task* task) {
    const Release release(call);
    if (release.leaves_this_rank()) {
        release.send(g_tasks[task]);
    } else if (release.reaches_this_rank()) {
        note_remote_input(release, successor, task);
    } else if (const taskscope_task predecessor = g_tasks[task].recorded;
               predecessor != 0 && !release.crosses_ranks()) {
        bool was_announced = false;
        taskscope_task_depends(announce(Description(successor), was_announced), predecessor);
        t_released_here = true;
    }
}

// Returns whether a predecessor had announced it.
bool adopt(const Task* task, TaskState& state) {
    const Description description(task);
    bool was_announced = false;
    state.renew();
    state.recorded = claim(description, was_announced);
    state.key = description.identity();
    state.parent = description.taskpool().parent;
    state.is_startup = description.is_startup();
    state.pending = true;
    return was_announced;
}

// The tasks that start a graph are first seen here.
void note_ready(Task* ring) {
    note_scheduling_thread();
    for (Task* task = ring; task != nullptr;) {
        TaskState& state = g_tasks[task];
        if (!state.pending) adopt(task, state);
        taskscope_task_ready(state.recorded);
        task = next_in_ring(task);
        if (task == ring) break;
    }
}

void schedule(Call& call, Task** rings, int count) {
    if (t_scheduling) return;
    if (!std::exchange(t_released_here, false)) {
        for (int i = 0; i < count; ++i) note_ready(rings[i]);
    }
    t_scheduling = true;
    call.then([] { t_scheduling = false; });
}

void on_schedule(Call& call, Stream* /*stream*/, Task* ring) { schedule(call, &ring, 1); }

void on_schedule_each(Call& call, Stream* /*stream*/, Task** rings) {
    schedule(call, rings, g_parsec.virtual_process_count != nullptr ? g_parsec.virtual_process_count() : 1);
}

// A recursive task is done only after all its descendants.
void hold_ancestors(const TaskState& task) {
    for (Parent parent = task.parent; parent.task != 0 && parent.state->recorded == parent.task;
         parent = parent.state->parent) {
        if (std::atomic_ref(parent.state->asynchronous) != parent.task || !parent.state->unfinished) return;
        taskscope_task_release(parent.task);
    }
}

void on_complete(Call& call, Stream* /*stream*/, Task* task) {
    TaskState& state = g_tasks[task];
    // A startup task that has nothing to start never runs.
    if (std::exchange(state.pending, false)) {
        taskscope_task_begin(state.recorded);
        taskscope_task_end();
    }
    if (std::exchange(state.unfinished, false)) {
        taskscope_task_release(state.recorded);
        if (!state.is_flush) record_fields(task);
    }
    hold_ancestors(state);
    // A release that readies nothing is followed by no scheduling.
    call.then([] { t_released_here = false; });
}

// Once a task has gone on asynchronously, another thread may complete it and reuse its address at any time.
struct Execution {
    void operator()(Word result) const {
        const bool has_children = state.has_children;
        leave_task(outer);
        t_released_here = released_here;
        as_int(result) == kRunAgain ? taskscope_task_suspend() : taskscope_task_end();
        if (as_int(result) != kContinuesElsewhere) {
            state.unfinished = false;
            state.pending = as_int(result) == kRunAgain;
            if (!state.pending && !is_startup && !state.is_flush) record_fields(task);
        } else if (has_children) {
            std::atomic_ref(state.asynchronous) = recorded;
        } else if (!is_startup) {
            static std::atomic<bool> warned;
            warn_once(warned,
                      "some PaRSEC tasks went on asynchronously, as those on a GPU do; only the time that they held "
                      "their stream is counted");
        }
    }

    const Task* task;
    TaskState& state;
    TaskState* outer;
    taskscope_task recorded;
    bool is_startup;
    bool released_here;
};

void on_execute(Call& call, Stream* /*stream*/, Task* task) {
    TaskState& state = g_tasks[task];
    if (!state.pending && !adopt(task, state)) {
        static std::atomic<bool> warned;
        warn_once(warned,
                  "PaRSEC ran tasks whose release was not seen: they have no edges, and each seems to follow from "
                  "what its stream ran before, which overstates the critical path");
    }
    state.pending = false;
    state.unfinished = !state.is_startup;
    call.then(Execution{task, state, enter_task(state), state.recorded, state.is_startup,
                        std::exchange(t_released_here, false)});
    taskscope_task_begin(state.recorded);
}

}  // namespace

WRAP(parsec_release_dep_fct, on_release)
WRAP(__parsec_schedule, on_schedule)
WRAP(__parsec_schedule_vp, on_schedule_each)
WRAP(__parsec_complete_execution, on_complete)
WRAP(__parsec_execute, on_execute)

}  // namespace taskscope::adapters::parsec
