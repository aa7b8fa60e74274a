// StarPU 1.3: a worker's start-up, its sleep, and its waits for input.
#include "adapters/common/interpose.hpp"
#include "adapters/starpu/workers.hpp"

namespace taskscope::adapters::starpu {

void watch_scheduler() {}

namespace {

// The thread knows its worker only afterwards. What takes long, opening a device, comes later still.
void on_driver_start(void (*real)(void*, unsigned, unsigned), void* worker, unsigned trace_key, unsigned synchronise) {
    real(worker, trace_key, synchronise);
    begin_driver(g_starpu.worker_id());
}

template <bool Sleeping>
void on_sleep(void (*real)(int), int worker) {
    if (worker == g_starpu.worker_id()) set_sleeping(Sleeping);
    real(worker);
}

// With a single memory node there is nothing to fetch, and two clock reads per task to save.
int on_fetch_input(int (*real)(starpu_task*, Job*, int), starpu_task* task, Job* job, int asynchronous) {
    if (!has_several_memory_nodes()) return real(task, job, asynchronous);
    set_fetching(true);
    const int result = real(task, job, asynchronous);
    if (result != 0 || asynchronous == 0) set_fetching(false);
    return result;
}

void on_input_fetched(void (*real)(starpu_task*, Job*, void*), starpu_task* task, Job* job, void* worker) {
    if (has_several_memory_nodes()) set_fetching(false);
    real(task, job, worker);
}

}  // namespace

INTERPOSE(_starpu_driver_start, on_driver_start)
INTERPOSE(_starpu_worker_restart_sleeping, on_sleep<true>)
INTERPOSE(_starpu_worker_stop_sleeping, on_sleep<false>)
INTERPOSE(_starpu_fetch_task_input, on_fetch_input)
INTERPOSE(_starpu_fetch_task_input_tail, on_input_fetched)

}  // namespace taskscope::adapters::starpu
