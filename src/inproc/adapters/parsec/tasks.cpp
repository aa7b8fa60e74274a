// A task's way from its release to its end.
#include <atomic>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/parsec/objects.hpp"
#include "inproc/adapters/parsec/streams.hpp"

namespace taskscope::adapters::parsec {

namespace {

constexpr int kRunAgain = -1;
constexpr int kContinuesElsewhere = -4;

thread_local bool t_released_here;  // what the thread schedules next has been announced
thread_local bool t_scheduling;

void warn_once(std::atomic<bool>& warned, const char* text) {
    if (!warned.load(std::memory_order_relaxed) && !warned.exchange(true)) taskscope_warn(text);
}

// PTG calls it for each dependency that a completed task fulfils.
void on_release(Call& call, Stream* /*stream*/, const Task* successor, const Task* task) {
    if (crosses_ranks(call)) {
        note_several_ranks();
    } else if (const taskscope_task predecessor = g_tasks[task].recorded) {
        taskscope_task_depends(announce(Description(successor)), predecessor);
        t_released_here = true;
    }
}

// Tasks without a local predecessor are first seen here: those that start a graph, and those that a message releases.
void note_ready(Task* ring) {
    note_scheduling_thread();
    for (Task* task = ring; task != nullptr;) {
        TaskState& state = g_tasks[task];
        if (bool was_announced = false; !state.pending) {
            state = {claim(Description(task), was_announced), true, false, state.flows};
        }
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

void on_complete(Call& call, Stream* /*stream*/, Task* task) {
    // A startup task that has nothing to start never runs.
    if (TaskState& state = g_tasks[task]; std::exchange(state.pending, false)) {
        taskscope_task_begin(state.recorded);
        taskscope_task_end();
    }
    // A release that readies nothing is followed by no scheduling.
    call.then([] { t_released_here = false; });
}

struct Execution {
    explicit Execution(TaskState& of_task) : state(of_task), released_here(std::exchange(t_released_here, false)) {}

    void operator()(Word result) const {
        if (as_int(result) == kRunAgain) {
            taskscope_task_suspend();
            state.pending = true;
        } else {
            taskscope_task_end();
            if (description) description->record_parameters();
        }
        leave_task();
        t_released_here = released_here;
        if (as_int(result) == kContinuesElsewhere && description && !description->is_startup()) {
            static std::atomic<bool> warned;
            warn_once(warned,
                      "some PaRSEC tasks went on asynchronously, as those on a GPU do; only the time that they held "
                      "their stream is counted");
        }
    }

    TaskState& state;
    bool released_here;
    std::optional<Description> description;
};

void on_execute(Call& call, Stream* /*stream*/, Task* task) {
    TaskState& state = g_tasks[task];
    std::optional<Description>& description = call.keep<Execution>(state).description;
    if (!state.pending || !state.is_flush) description.emplace(task).prepare_parameters(task);
    if (bool was_announced = false; !std::exchange(state.pending, false)) {
        state.recorded = claim(*description, was_announced);
        static std::atomic<bool> warned;
        if (!was_announced) {
            warn_once(warned,
                      "PaRSEC ran tasks whose release was not seen: they have no edges, and each seems to follow from "
                      "what its stream ran before, which overstates the critical path");
        }
    }
    enter_task();
    taskscope_task_begin(state.recorded);
}

}  // namespace

WRAP(parsec_release_dep_fct, on_release)
WRAP(__parsec_schedule, on_schedule)
WRAP(__parsec_schedule_vp, on_schedule_each)
WRAP(__parsec_complete_execution, on_complete)
WRAP(__parsec_execute, on_execute)

}  // namespace taskscope::adapters::parsec
