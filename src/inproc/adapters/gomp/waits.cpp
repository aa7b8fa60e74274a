// Taskwait, taskgroup, and the constructs that one thread executes alone.
#include "inproc/adapters/gomp/depend.hpp"
#include "inproc/adapters/gomp/loops.hpp"

namespace taskscope::adapters::gomp {
namespace {

void on_taskgroup_start(Call& /*call*/) { taskscope_group_begin(); }

// libgomp drops a cancelled region's or taskgroup's tasks without a call that we see.
void on_cancel(Call& call, int /*construct*/, bool cancels) {
    if (!cancels) return;
    call.then([](Word cancelled) {
        if (binding::from_word<bool>(cancelled)) taskscope_cancel_unstarted();
    });
}

void on_reduction_unregister(Call& call, bool cancelled) {
    if (!cancelled) on_barrier(call);
}

void on_single_start(Call& call) {
    t_member.alone_from = call.return_address;
    call.then([](Word chosen) {
        if (binding::from_word<bool>(chosen)) taskscope_task_alone();
    });
}

// With copyprivate, the others meet a barrier in here, and the chosen thread meets it in GOMP_single_copy_end.
void on_single_copy_start(Call& call) {
    taskscope_loops_flush();
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    call.then([](Word copied) {
        if (copied != 0) {
            taskscope_wait_begin(TASKSCOPE_WAIT_BARRIER);
            taskscope_wait_end();
        }
        taskscope_wait_end();
        if (copied == 0) taskscope_task_alone();
    });
}

void on_sections_start(Call& call) {
    t_member.alone_from = call.return_address;
    taskscope_task_alone();
}

}  // namespace

WRAP(GOMP_sections_end, on_barrier)
WRAP(GOMP_sections_end_cancel, on_barrier)
WRAP(GOMP_single_copy_end, on_barrier)
WRAP(GOMP_taskwait, on_wait<TASKSCOPE_WAIT_CHILDREN>)
WRAP(GOMP_taskgroup_start, on_taskgroup_start)
WRAP(GOMP_taskgroup_end, on_wait<TASKSCOPE_WAIT_GROUP>)
WRAP(GOMP_taskwait_depend, wait_for_clauses)
WRAP(GOMP_taskwait_depend_nowait, order_by_clauses)
WRAP(GOMP_cancel, on_cancel)
WRAP(GOMP_workshare_task_reduction_unregister, on_reduction_unregister)
WRAP(GOMP_single_start, on_single_start)
WRAP(GOMP_single_copy_start, on_single_copy_start)
WRAP(GOMP_sections_start, on_sections_start)
WRAP(GOMP_sections2_start, on_sections_start)

}  // namespace taskscope::adapters::gomp
