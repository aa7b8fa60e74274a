#include "inproc/adapters/starpu/v14/policy.hpp"

#include "inproc/adapters/starpu/stand_ins.hpp"
#include "inproc/adapters/starpu/workers.hpp"

namespace taskscope::adapters::starpu {
namespace {

thread_local int t_launched_here;

__attribute__((noinline)) void on_submit(void (*real)(starpu_task*), starpu_task* task) {
    note_submission(task);
    if (real != nullptr) real(task);
}

__attribute__((noinline)) int on_push(int (*real)(starpu_task*), starpu_task* task) {
    t_being_pushed = g_tasks[task].latest;
    if (t_being_pushed != 0) taskscope_task_ready(t_being_pushed);
    return real(task);
}

// A task that is pinned to a worker goes past the policy.
__attribute__((noinline)) void on_push_to_worker(void (*real)(starpu_task*, int, int, unsigned), starpu_task* task,
                                                 int worker, int modelled_worker, unsigned context) {
    if (const taskscope_task recorded = g_tasks[task].latest) {
        taskscope_task_ready(recorded);
        taskscope_task_queued(recorded, static_cast<std::uint32_t>(worker));
    }
    if (real != nullptr) real(task, worker, modelled_worker, context);
}

// StarPU itself counts a worker as asleep from the first time that it finds no task.
__attribute__((noinline)) starpu_task* on_pop(starpu_task* (*real)(unsigned), unsigned context) {
    starpu_task* task = real(context);
    declare_worker();
    if (task != nullptr && has_several_memory_nodes()) set_fetching(true);
    set_sleeping(task == nullptr);
    return task;
}

// Where the job hooks are hidden, only these two tell when an asynchronous task runs.
__attribute__((noinline)) void on_pre_exec(void (*real)(starpu_task*, unsigned), starpu_task* task, unsigned context) {
    if (real != nullptr) real(task, context);
    if (sees_job_hooks() || !is_asynchronous(task)) return;
    ++t_launched_here;
    begin_job(task, 0);
}

__attribute__((noinline)) void on_post_exec(void (*real)(starpu_task*, unsigned), starpu_task* task, unsigned context) {
    if (t_launched_here > 0 && is_asynchronous(task)) {
        --t_launched_here;
        end_job(task);
    }
    if (real != nullptr) real(task, context);
}

bool watch(starpu_sched_policy& policy) {
    if (policy.push_task != nullptr) StandIns<on_push>::install(policy.push_task);
    if (policy.pop_task != nullptr) StandIns<on_pop>::install(policy.pop_task);
    StandIns<on_push_to_worker>::install(policy.push_task_notify);
    StandIns<on_pre_exec>::install(policy.pre_exec_hook);
    StandIns<on_post_exec>::install(policy.post_exec_hook);
    return StandIns<on_submit>::install(policy.submit_hook);
}

}  // namespace

bool watch_context(unsigned context) {
    starpu_sched_policy* policy = g_starpu.scheduling_policy(context);
    return policy != nullptr && watch(*policy);
}

// Later contexts copy these policies, and starpu_task_insert may reach them by no call that we see.
void watch_scheduler() {
    watch_context(0);
    for (starpu_sched_policy** policy = g_starpu.predefined_policies(); *policy != nullptr; ++policy) watch(**policy);
}

}  // namespace taskscope::adapters::starpu
