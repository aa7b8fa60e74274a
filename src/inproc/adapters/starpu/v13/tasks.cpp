// StarPU 1.3 exports its internal functions, and they show a task's whole way from submission to ready.
#include <cstring>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/v13/reduction.hpp"

namespace taskscope::adapters::starpu {

// on_job_create does it.
void forget_if_new(starpu_task* /*task*/) {}

namespace {

std::atomic<bool> g_reached_inside;
thread_local starpu_task* t_in_task_submit;  // the one task whose implicit dependencies StarPU is about to honour

// These mirror StarPU's implicit dependencies, which depend on timing; we derive ours from the accesses.
bool is_internal_join(const starpu_task& task) {
    constexpr char kPrefix[] = "_starpu_sync_task";
    return task.cl == nullptr && task.name != nullptr && std::strncmp(task.name, kPrefix, sizeof kPrefix - 1) == 0;
}

void note_submission(starpu_task* task, bool honours_order) {
    TaskState& state = g_tasks[task];
    const Role role = task->cl == nullptr ? state.role : Role::Ordinary;
    state.role = Role::Ordinary;
    if (role == Role::AlreadyRecorded) return;
    if (role == Role::ReleasesData) taskscope_task_release(state.latest);
    if (role == Role::ReleasesData || is_internal_join(*task)) {
        state.latest = 0;
        return;
    }
    record_submission(task, honours_order, t_reducing);
}

void warn_of_hidden_calls() {
    if (g_reached_inside.exchange(true)) return;
    taskscope_warn(
        "this StarPU hides its internal calls, so its tasks were not recorded; link it without -Bsymbolic-functions, "
        "or use StarPU 1.4");
}

void on_job_create(Call& /*call*/, starpu_task* task) {
    if (!g_reached_inside.load(std::memory_order_relaxed)) g_reached_inside = true;
    TaskState& state = g_tasks[task];
    state.tag = 0;
    if (state.role == Role::Ordinary) state.latest = 0;
}

void on_task_submit(Call& call, starpu_task* task) {
    starpu_task* outer = std::exchange(t_in_task_submit, task);
    if (outer == nullptr) taskscope_runtime_enter();
    call.then([=](Word result) {
        if (outer == nullptr) taskscope_runtime_leave();
        if (as_int(result) == 0 && !g_reached_inside.load(std::memory_order_relaxed)) warn_of_hidden_calls();
        t_in_task_submit = outer;
    });
}

// A regenerated task comes here directly, and gets no implicit dependencies.
void on_submit_job(Call& /*call*/, Job* job) { note_submission(job->task, job->task == t_in_task_submit); }

void on_submit_without_dependencies(Call& /*call*/, starpu_task* task) { note_submission(task, false); }

// It comes after the task's prologue.
void on_push_task(Call& /*call*/, Job* job) {
    const starpu_task& task = *job->task;
    t_being_pushed = g_tasks[&task].latest;
    if (t_being_pushed == 0) return;
    taskscope_task_ready(t_being_pushed);
    if (task.execute_on_a_specific_worker != 0) taskscope_task_queued(std::exchange(t_being_pushed, 0), task.workerid);
}

void on_tag_dependency(Call& /*call*/, starpu_tag_t tag, starpu_tag_t predecessor) {
    taskscope_tag_depends(kUserTags, tag, predecessor, TASKSCOPE_EDGE_START);
}

void on_job_wait(Call& call, Job* job) {
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    taskscope_wait_for_task(g_tasks[job->task].latest);
}

}  // namespace

WRAP(_starpu_job_create, on_job_create)
WRAP(starpu_task_submit, on_task_submit)
WRAP(_starpu_submit_job, on_submit_job)
WRAP(_starpu_task_submit_nodeps, on_submit_without_dependencies)
WRAP(_starpu_task_submit_conversion_task, on_submit_without_dependencies)
WRAP(_starpu_repush_task, on_push_task)
WRAP(_starpu_bound_tag_dep, on_tag_dependency)
WRAP(_starpu_wait_job, on_job_wait)

}  // namespace taskscope::adapters::starpu
