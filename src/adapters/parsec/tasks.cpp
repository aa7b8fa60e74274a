// A task's way from its release to its end.
#include <atomic>

#include "adapters/common/interpose.hpp"
#include "adapters/parsec/objects.hpp"
#include "adapters/parsec/streams.hpp"

namespace taskscope::adapters::parsec {

namespace {

constexpr int kRunAgain = -1;
constexpr int kContinuesElsewhere = -4;

thread_local bool t_released_here;  // what the thread schedules next has been announced
thread_local bool t_scheduling;

void warn_once(std::atomic<bool>& warned, const char* text) {
    if (!warned.load(std::memory_order_relaxed) && !warned.exchange(true)) taskscope_warn(text);
}

// PTG calls it for each dependency that a completed task fulfils. The arguments that follow are passed on as they are.
int on_release(int (*real)(Stream*, const Task*, const Task*, void*, void*, int, int, int, void*, void*, void*),
               Stream* stream, const Task* successor, const Task* task, void* dependency, void* data, int from_rank,
               int to_rank, int process, void* repository, void* key, void* argument) {
    if (from_rank != to_rank) {
        note_several_ranks();
    } else if (const taskscope_task predecessor = g_tasks[task].recorded) {
        taskscope_task_depends(announce(Description(successor)), predecessor);
        t_released_here = true;
    }
    return real(stream, successor, task, dependency, data, from_rank, to_rank, process, repository, key, argument);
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

int schedule(Task** rings, int count, auto real) {
    if (t_scheduling) return real();
    if (!std::exchange(t_released_here, false)) {
        for (int i = 0; i < count; ++i) note_ready(rings[i]);
    }
    t_scheduling = true;
    const int result = real();
    t_scheduling = false;
    return result;
}

int on_schedule(int (*real)(Stream*, Task*, int), Stream* stream, Task* ring, int distance) {
    return schedule(&ring, 1, [&] { return real(stream, ring, distance); });
}

int on_schedule_each(int (*real)(Stream*, Task**, int), Stream* stream, Task** rings, int distance) {
    const int count = g_parsec.virtual_process_count != nullptr ? g_parsec.virtual_process_count() : 1;
    return schedule(rings, count, [&] { return real(stream, rings, distance); });
}

int on_complete(int (*real)(Stream*, Task*), Stream* stream, Task* task) {
    // A startup task that has nothing to start never runs.
    if (TaskState& state = g_tasks[task]; std::exchange(state.pending, false)) {
        taskscope_task_begin(state.recorded);
        taskscope_task_end();
    }
    const int result = real(stream, task);
    // A release that readies nothing is followed by no scheduling.
    t_released_here = false;
    return result;
}

int on_execute(int (*real)(Stream*, Task*), Stream* stream, Task* task) {
    TaskState& state = g_tasks[task];
    std::optional<Description> description;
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
    const bool released_here = std::exchange(t_released_here, false);
    enter_task();
    taskscope_task_begin(state.recorded);
    const int result = real(stream, task);
    if (result == kRunAgain) {
        taskscope_task_suspend();
        state.pending = true;
    } else {
        taskscope_task_end();
        if (description) description->record_parameters();
    }
    leave_task();
    t_released_here = released_here;
    if (result == kContinuesElsewhere && description && !description->is_startup()) {
        static std::atomic<bool> warned;
        warn_once(warned,
                  "some PaRSEC tasks went on asynchronously, as those on a GPU do; only the time that they held their "
                  "stream is counted");
    }
    return result;
}

}  // namespace

INTERPOSE(parsec_release_dep_fct, on_release)
INTERPOSE(__parsec_schedule, on_schedule)
INTERPOSE(__parsec_schedule_vp, on_schedule_each)
INTERPOSE(__parsec_complete_execution, on_complete)
INTERPOSE(__parsec_execute, on_execute)

}  // namespace taskscope::adapters::parsec
