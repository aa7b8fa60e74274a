// StarPU 1.3: a worker's start-up, its sleep, and its waits for input.
#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/workers.hpp"

namespace taskscope::adapters::starpu {

void watch_scheduler() {}

namespace {

// The thread knows its worker only afterwards. What takes long, opening a device, comes later still.
void on_driver_start(Call& call) {
    call.then([] { begin_driver(g_starpu.worker_id()); });
}

template <bool Sleeping>
void on_sleep(Call& /*call*/, int worker) {
    if (worker == g_starpu.worker_id()) set_sleeping(Sleeping);
}

// With a single memory node there is nothing to fetch, and two clock reads per task to save.
void on_fetch_input(Call& call, starpu_task* /*task*/, Job* /*job*/, int asynchronous) {
    if (!has_several_memory_nodes()) return;
    set_fetching(true);
    call.then([=](Word result) {
        if (as_int(result) != 0 || asynchronous == 0) set_fetching(false);
    });
}

void on_input_fetched(Call& /*call*/) {
    if (has_several_memory_nodes()) set_fetching(false);
}

}  // namespace

WRAP(_starpu_driver_start, on_driver_start)
WRAP(_starpu_worker_restart_sleeping, on_sleep<true>)
WRAP(_starpu_worker_stop_sleeping, on_sleep<false>)
WRAP(_starpu_fetch_task_input, on_fetch_input)
WRAP(_starpu_fetch_task_input_tail, on_input_fetched)

}  // namespace taskscope::adapters::starpu
