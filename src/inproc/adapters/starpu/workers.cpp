// Start-up and shutdown, the workers, and what each is doing.
#include "inproc/adapters/starpu/workers.hpp"

#include <cstdio>
#include <cstring>

#include "inproc/adapters/common/hooks.hpp"

namespace taskscope::adapters::starpu {
namespace {

constexpr int kNoState = -1;

// StarPU's own states overlap: an accelerator fetches its next input, or finds nothing to do, while a kernel runs.
struct WorkerState {
    bool starting;
    bool declared;
    bool on_device;
    bool runs_the_program;  // it initialised StarPU, and may lend itself through starpu_driver_run
    bool fetching;
    bool sleeping;
    bool sees_job_hooks;
    bool assisting;
    starpu_task* running;  // on the thread itself
    int launched;          // one thread may drive several streams or devices
    int inside_job_hook;   // the leader of a parallel context calls the job hooks again, on behalf of the others
    int reported = kNoState;
};

thread_local WorkerState t_worker;
std::atomic<bool> g_described;

void report(int state) {
    WorkerState& worker = t_worker;
    if (state == worker.reported) return;
    if (worker.reported != kNoState) taskscope_state_end();
    if (state != kNoState) taskscope_state_begin(static_cast<taskscope_state>(state));
    worker.reported = state;
}

void report_idle_state() {
    const WorkerState& worker = t_worker;
    if (worker.running != nullptr || worker.launched > 0 || !worker.declared) return;
    if (worker.fetching) return report(TASKSCOPE_STATE_FETCHING);
    report(worker.sleeping ? TASKSCOPE_STATE_SLEEPING : kNoState);
}

const char* kind_of(starpu_worker_archtype type) {
    switch (type) {
        case STARPU_CPU_WORKER: return "cpu";
        case STARPU_CUDA_WORKER: return "cuda";
        case STARPU_OPENCL_WORKER: return "opencl";
#if STARPU_MINOR_VERSION >= 4
        case STARPU_HIP_WORKER: return "hip";
#endif
        default: return "device";
    }
}

void describe_worker(int id, void (*to)(const taskscope_worker_info*)) {
    char name[128] = {};
    g_starpu.worker_name(id, name, sizeof name);
    const auto number = static_cast<unsigned>(id);
    const taskscope_worker_info info{sizeof info,
                                     number,
                                     g_starpu.worker_memory_node(number),
                                     t_worker.runs_the_program ? 0U : 1U,
                                     name,
                                     kind_of(g_starpu.worker_type(id)),
                                     static_cast<std::uint64_t>(g_starpu.worker_device(id))};
    to(&info);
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
}

void on_initialize(Call& call) {
    note_initialising();
    taskscope_runtime_enter();
    call.then([](Word result) {
        if (as_int(result) == 0) note_initialised();
        taskscope_runtime_leave();
    });
}

void on_shutdown(Call& call) {
    taskscope_runtime_enter();
    call.then([] {
        note_terminated();
        taskscope_runtime_leave();
    });
}

void on_driver_init(Call& call) {
    call.then([] { declare_worker(); });
}

void on_driver_deinit(Call& /*call*/) { retire_worker(); }

// A device's driver calls it when the task reaches the head of its stream, so time in the pipeline is not the task's.
void on_start_job(Call& call, void* /*worker*/, Job* job, void* /*architecture*/, int rank) {
    t_worker.sees_job_hooks = true;
    ++t_worker.inside_job_hook;
    call.then([=] {
        if (--t_worker.inside_job_hook == 0) begin_job(job->task, rank);
    });
}

void on_end_job(Call& call, void* /*worker*/, Job* job) {
    if (t_worker.inside_job_hook++ == 0) end_job(job->task);
    call.then([] { --t_worker.inside_job_hook; });
}

}  // namespace

void note_initialising() { t_worker.runs_the_program = true; }

void note_initialised() {
    if (g_described.exchange(true)) return;
    describe_runtime();
    watch_scheduler();
}

void note_terminated() { g_described = false; }

bool sees_job_hooks() { return t_worker.sees_job_hooks; }

void begin_driver(int worker) {
    if (worker < 0 || t_worker.declared || std::exchange(t_worker.starting, true)) return;
    describe_worker(worker, taskscope_driver_begin);
    char name[48];
    static_cast<void>(std::snprintf(name, sizeof name, "%s driver start-up", kind_of(g_starpu.worker_type(worker))));
    taskscope_region_begin(taskscope_intern(name));
}

void declare_worker() {
    if (t_worker.declared) return;
    const int id = g_starpu.worker_id();
    if (id < 0) return;
    if (std::exchange(t_worker.starting, false)) taskscope_region_end();
    t_worker.declared = true;
    t_worker.on_device = g_starpu.worker_type(id) != STARPU_CPU_WORKER;
    describe_worker(id, taskscope_worker_begin);
}

void retire_worker() {
    if (!t_worker.declared) return;
    report(kNoState);
    taskscope_worker_end();
    t_worker = {.runs_the_program = t_worker.runs_the_program};
}

void set_sleeping(bool sleeping) {
    t_worker.sleeping = sleeping;
    report_idle_state();
}

void set_fetching(bool fetching) {
    t_worker.fetching = fetching;
    report_idle_state();
}

bool is_asynchronous(starpu_task* task) {
    declare_worker();
    if (!t_worker.on_device) return false;
    const unsigned implementation = g_starpu.implementation_of(task);
    switch (g_starpu.worker_type(g_starpu.worker_id())) {
        case STARPU_CUDA_WORKER: return (task->cl->cuda_flags[implementation] & STARPU_CUDA_ASYNC) != 0;
        case STARPU_OPENCL_WORKER: return (task->cl->opencl_flags[implementation] & STARPU_OPENCL_ASYNC) != 0;
#if STARPU_MINOR_VERSION >= 4
        case STARPU_HIP_WORKER: return (task->cl->hip_flags[implementation] & STARPU_HIP_ASYNC) != 0;
#endif
        default: return true;
    }
}

void begin_job(starpu_task* task, int rank) {
    WorkerState& worker = t_worker;
    const bool on_known_cpu = worker.declared && !worker.on_device;
    const bool launches = (!on_known_cpu && is_asynchronous(task)) || worker.launched > 0;
    // StarPU 1.4 has no hook for the end of either state.
    if constexpr (STARPU_MINOR_VERSION >= 4) worker.fetching = worker.sleeping = false;
    report(rank == 0 ? kNoState : TASKSCOPE_STATE_ASSISTING);
    worker.assisting = rank != 0;
    if (worker.assisting) {
        worker.running = task;
        return;
    }
    // A second start means that we missed a submission.
    TaskState& state = g_tasks[task];
    if (std::exchange(state.started, true)) state.latest = 0;
    if (launches) {
        ++worker.launched;
        return taskscope_task_launch(state.latest);
    }
    worker.running = task;
    taskscope_task_begin(state.latest);
}

void end_job(starpu_task* task) {
    WorkerState& worker = t_worker;
    if (worker.running == task) {
        if (!worker.assisting) {
            taskscope_task_end();
            watch_callbacks(*task);
        }
        worker.running = nullptr;
    } else if (worker.launched > 0) {
        --worker.launched;
        taskscope_task_complete(g_tasks[task].latest);
        watch_callbacks(*task);
    }
    report_idle_state();
}

WRAP(starpu_init, on_initialize)
WRAP(starpu_initialize, on_initialize)
WRAP(starpu_shutdown, on_shutdown)
WRAP(_starpu_cpu_driver_init, on_driver_init)
WRAP(_starpu_cpu_driver_deinit, on_driver_deinit)
WRAP(_starpu_opencl_driver_init, on_driver_init)
WRAP(_starpu_opencl_driver_deinit, on_driver_deinit)
WRAP(_starpu_cuda_driver_init, on_driver_init)
WRAP(_starpu_cuda_driver_deinit, on_driver_deinit)
WRAP(_starpu_driver_start_job, on_start_job)
WRAP(_starpu_driver_end_job, on_end_job)

}  // namespace taskscope::adapters::starpu
