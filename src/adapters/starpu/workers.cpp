// Start-up and shutdown, the workers, and what each is doing.
#include <dlfcn.h>
#include <cstring>

#include "adapters/starpu/interpose.hpp"
#include "adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

constexpr int kNoState = -1;

// StarPU's own states overlap: an accelerator fetches its next input, or finds nothing to do, while a kernel runs.
struct WorkerState {
    bool declared;
    bool runs_the_program;  // it initialised StarPU, and may lend itself through starpu_driver_run
    bool in_task;
    bool fetching;
    bool sleeping;
    int inside_job_hook;  // the leader of a parallel context calls the job hooks again, on behalf of the others
    int reported = kNoState;
};

thread_local WorkerState t_worker;
std::atomic<bool> g_several_memory_nodes;

void report(int state) {
    WorkerState& worker = t_worker;
    if (state == worker.reported) return;
    if (worker.reported != kNoState) taskscope_state_end();
    if (state != kNoState) taskscope_state_begin(static_cast<taskscope_state>(state));
    worker.reported = state;
}

void report_idle_state() {
    const WorkerState& worker = t_worker;
    if (worker.in_task || !worker.declared) return;
    if (worker.fetching) return report(TASKSCOPE_STATE_FETCHING);
    report(worker.sleeping ? TASKSCOPE_STATE_SLEEPING : kNoState);
}

const char* kind_of(starpu_worker_archtype type) {
    switch (type) {
        case STARPU_CPU_WORKER: return "cpu";
        case STARPU_CUDA_WORKER: return "cuda";
        case STARPU_OPENCL_WORKER: return "opencl";
        default: return "device";
    }
}

void declare_worker() {
    const int id = g_starpu.worker_id();
    if (id < 0) return;
    t_worker.declared = true;
    char name[128] = {};
    g_starpu.worker_name(id, name, sizeof name);
    const auto number = static_cast<unsigned>(id);
    const taskscope_worker_info info{sizeof info,
                                     number,
                                     g_starpu.worker_memory_node(number),
                                     t_worker.runs_the_program ? 0U : 1U,
                                     name,
                                     kind_of(g_starpu.worker_type(id))};
    taskscope_worker_begin(&info);
}

void describe_runtime() {
    const starpu_sched_policy* policy = g_starpu.scheduling_policy(0);
    const char* scheduler = policy != nullptr && policy->policy_name != nullptr ? policy->policy_name : "";
    const auto has = [&](const char* part) { return std::strstr(scheduler, part) != nullptr; };
    std::uint32_t flags = TASKSCOPE_RUNTIME_REPORTS_SLEEP;
    if (has("lws") || has("prio") || has("dmdas") || has("dmdap") || has("heft")) flags |= TASKSCOPE_RUNTIME_PRIORITIES;
    const taskscope_runtime_info info{sizeof info, has("ws") ? TASKSCOPE_POLICY_STEAL_FIFO : TASKSCOPE_POLICY_FIFO,
                                      flags,       0,
                                      "StarPU",    g_starpu.version,
                                      scheduler};
    taskscope_runtime_describe(&info);

    const unsigned nodes = g_starpu.memory_node_count();
    g_several_memory_nodes = nodes > 1;
    for (unsigned node = 0; node < nodes; ++node) {
        char name[64] = {};
        g_starpu.memory_node_name(node, name, sizeof name);
        taskscope_memory_node(node, name);
    }
    if (dlsym(RTLD_DEFAULT, "starpu_mpi_init") != nullptr) {
        taskscope_warn("StarPU-MPI's messages are not observed: time spent waiting for them counts as dependencies");
    }
    dlerror();
}

int on_initialize(int (*real)(starpu_conf*, int*, char***), starpu_conf* configuration, int* argc, char*** argv) {
    t_worker.runs_the_program = true;
    taskscope_runtime_enter();
    const int result = real(configuration, argc, argv);
    if (result == 0) describe_runtime();
    taskscope_runtime_leave();
    return result;
}

void on_shutdown(void (*real)()) {
    taskscope_runtime_enter();
    real();
    taskscope_runtime_leave();
}

int on_driver_init(int (*real)(void*), void* worker) {
    const int result = real(worker);
    declare_worker();
    return result;
}

int on_driver_deinit(int (*real)(void*), void* worker) {
    report(kNoState);
    taskscope_worker_end();
    t_worker = {.runs_the_program = t_worker.runs_the_program};
    return real(worker);
}

using JobHook = void (*)(void*, Job*, void*, int, int);

void on_start_job(JobHook real, void* self, Job* job, void* architecture, int rank, int profiling) {
    WorkerState& worker = t_worker;
    ++worker.inside_job_hook;
    real(self, job, architecture, rank, profiling);
    if (--worker.inside_job_hook != 0) return;
    if (!worker.declared) declare_worker();
    worker.in_task = true;
    report(rank == 0 ? kNoState : TASKSCOPE_STATE_ASSISTING);
    if (rank == 0) taskscope_task_begin(g_tasks[job->task].latest);
}

void on_end_job(JobHook real, void* self, Job* job, void* architecture, int rank, int profiling) {
    WorkerState& worker = t_worker;
    if (worker.inside_job_hook++ == 0) {
        if (rank == 0) taskscope_task_end();
        worker.in_task = false;
        report_idle_state();
    }
    real(self, job, architecture, rank, profiling);
    --worker.inside_job_hook;
}

template <bool Sleeping>
void on_sleep(void (*real)(int), int worker) {
    if (t_worker.declared && worker == g_starpu.worker_id()) {
        t_worker.sleeping = Sleeping;
        report_idle_state();
    }
    real(worker);
}

// With a single memory node there is nothing to fetch, and two clock reads per task to save.
int on_fetch_input(int (*real)(starpu_task*, Job*, int), starpu_task* task, Job* job, int asynchronous) {
    if (!g_several_memory_nodes.load(std::memory_order_relaxed)) return real(task, job, asynchronous);
    t_worker.fetching = true;
    report_idle_state();
    const int result = real(task, job, asynchronous);
    if (result != 0 || asynchronous == 0) t_worker.fetching = false;
    report_idle_state();
    return result;
}

void on_input_fetched(void (*real)(starpu_task*, Job*, void*), starpu_task* task, Job* job, void* worker) {
    t_worker.fetching = false;
    report_idle_state();
    real(task, job, worker);
}

}  // namespace

INTERPOSE(starpu_initialize, on_initialize)
INTERPOSE(starpu_shutdown, on_shutdown)
INTERPOSE(_starpu_cpu_driver_init, on_driver_init)
INTERPOSE(_starpu_cpu_driver_deinit, on_driver_deinit)
INTERPOSE(_starpu_opencl_driver_init, on_driver_init)
INTERPOSE(_starpu_opencl_driver_deinit, on_driver_deinit)
INTERPOSE(_starpu_driver_start_job, on_start_job)
INTERPOSE(_starpu_driver_end_job, on_end_job)
INTERPOSE(_starpu_worker_restart_sleeping, on_sleep<true>)
INTERPOSE(_starpu_worker_stop_sleeping, on_sleep<false>)
INTERPOSE(_starpu_fetch_task_input, on_fetch_input)
INTERPOSE(_starpu_fetch_task_input_tail, on_input_fetched)

}  // namespace taskscope::adapters::starpu
