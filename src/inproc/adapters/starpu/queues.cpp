// Which worker's own queue a ready task enters, under the schedulers that have such queues.
#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

// Work stealing and the dm family name the worker, but not the task, once they have pushed it.
void on_count_for_worker(Call& /*call*/, unsigned /*context*/, int worker) {
    if (t_being_pushed != 0)
        taskscope_task_queued(std::exchange(t_being_pushed, 0), static_cast<std::uint32_t>(worker));
}

// A central queue counts the task for each worker in turn.
void on_count_for_all(Call& /*call*/) { t_being_pushed = 0; }

void on_push_to_worker(Call& /*call*/, int worker, starpu_task* task) {
    taskscope_task_queued(g_tasks[task].latest, static_cast<std::uint32_t>(worker));
}

}  // namespace

WRAP(starpu_sched_ctx_list_task_counters_increment, on_count_for_worker)
WRAP(starpu_sched_ctx_list_task_counters_increment_all, on_count_for_all)
WRAP(starpu_sched_ctx_list_task_counters_increment_all_ctx_locked, on_count_for_all)
WRAP(starpu_push_local_task, on_push_to_worker)

}  // namespace taskscope::adapters::starpu
