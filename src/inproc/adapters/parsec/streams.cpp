#include "inproc/adapters/parsec/streams.hpp"

#include <atomic>
#include <cstdio>

#include "inproc/adapters/common/hooks.hpp"

namespace taskscope::adapters::parsec {

namespace {

struct ThreadState {
    bool is_worker;
    bool calls_parsec;  // so it is one of the program's
    bool is_parked;
    bool communicates;
    TaskState* task;
};

thread_local ThreadState t_thread;
std::atomic<int> g_open_taskpools;
std::atomic<bool> g_saw_execution;
std::atomic<bool> g_saw_taskpool;
std::atomic<bool> g_has_other_ranks;
std::atomic<void*> g_context;

void begin_worker(std::int32_t number, bool dedicated) {
    char name[32];
    static_cast<void>(std::snprintf(name, sizeof name, "stream %d", number));
    const taskscope_worker_info info{sizeof info, static_cast<std::uint32_t>(number), 0, dedicated ? 1U : 0U, name,
                                     "cpu"};
    taskscope_worker_begin(&info);
    t_thread.is_worker = true;
}

void end_worker() {
    if (std::exchange(t_thread.is_worker, false)) taskscope_worker_end();
}

// The thread that starts PaRSEC is its stream 0, and runs tasks whenever it waits.
void on_init(Call& call) {
    t_thread.calls_parsec = true;
    taskscope_runtime_enter();
    call.then([](Word context) {
        taskscope_runtime_leave();
        if (context == 0) return;
        g_context = binding::from_word<void*>(context);
        const taskscope_runtime_info info{
            sizeof info, TASKSCOPE_POLICY_STEAL_LIFO, TASKSCOPE_RUNTIME_PRIORITIES, 0, "PaRSEC", g_parsec.version, ""};
        taskscope_runtime_describe(&info);
        begin_worker(0, false);
    });
}

void on_fini(Call& call) {
    if (g_saw_taskpool && !g_saw_execution) {
        taskscope_warn(
            "no PaRSEC task was seen to run. If some did, this PaRSEC hides its calls to itself: build it with GCC, "
            "and without -Bsymbolic-functions or -fno-semantic-interposition");
    }
    end_worker();
    on_runtime_work(call);
}

// The other streams spend their whole life in here.
void on_stream_loop(Call& call, const Stream* stream) {
    if (t_thread.calls_parsec) return;
    begin_worker(stream->number, true);
    call.then([] { end_worker(); });
}

// All that this thread does is the runtime's own work. It exists only where there are several ranks.
void on_communication_thread_start(Call& /*call*/) {
    t_thread.communicates = t_thread.is_parked = g_has_other_ranks = true;
    taskscope_runtime_enter();
}

void on_new_taskpool(Call& call, const Taskpool* taskpool) {
    call.then([=](Word id) { g_taskpools[taskpool] = {static_cast<std::uint32_t>(id)}; });
}

// A task that adds a taskpool is the parent of all its tasks.
void on_add_taskpool(Call& /*call*/, void* /*context*/, const Taskpool* taskpool) {
    if (!t_thread.is_worker && !t_thread.is_parked) t_thread.calls_parsec = true;
    g_saw_taskpool = true;
    ++g_open_taskpools;
    TaskpoolState& state = g_taskpools[taskpool];
    state.opening = g_has_other_ranks ? taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL) : 0;
    state.parent = {};
    if (TaskState* task = t_thread.task; task != nullptr && !task->is_startup) {
        state.parent = {task->recorded, task};
        task->has_children = true;
    }
}

void on_context_wait(Call& call) {
    t_thread.calls_parsec = true;
    taskscope_wait_begin(TASKSCOPE_WAIT_ALL);
    call.then([] {
        g_open_taskpools = 0;
        taskscope_wait_end();
    });
}

// We do not know which tasks are a taskpool's, unless it is the only one.
void on_taskpool_wait(Call& call) {
    g_open_taskpools == 1 && t_thread.task == nullptr ? on_wait<TASKSCOPE_WAIT_ALL>(call)
                                                      : on_wait<TASKSCOPE_WAIT_TASKS>(call);
}

}  // namespace

TaskState* enter_task(TaskState& task) {
    if (!g_saw_execution.load(std::memory_order_relaxed)) g_saw_execution = true;
    return std::exchange(t_thread.task, &task);
}

void leave_task(TaskState* outer) { t_thread.task = outer; }

// Its polling is no work of the program's, so it waits for good.
void note_scheduling_thread() {
    ThreadState& thread = t_thread;
    if (!thread.is_worker && !thread.calls_parsec && !std::exchange(thread.is_parked, true))
        taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
}

bool on_communication_thread() { return t_thread.communicates; }

int own_rank() {
    constexpr int kRank = 1;
    void* context = g_context.load(std::memory_order_relaxed);
    if (context != nullptr && g_parsec.query_context != nullptr) return g_parsec.query_context(context, kRank);
    static std::atomic<bool> warned;
    warn_once(warned, "this PaRSEC does not tell its rank, so its dependencies between ranks are not edges");
    return -1;
}

WRAP(parsec_init, on_init)
WRAP(parsec_fini, on_fini)
WRAP(__parsec_context_wait, on_stream_loop)
WRAP(remote_dep_bind_thread, on_communication_thread_start)
WRAP(parsec_taskpool_reserve_id, on_new_taskpool)
WRAP(parsec_context_add_taskpool, on_add_taskpool)
WRAP(parsec_context_wait, on_context_wait)
WRAP(parsec_taskpool_wait, on_taskpool_wait)
WRAP(parsec_execute_and_come_back, on_wait<TASKSCOPE_WAIT_THROTTLE>)

}  // namespace taskscope::adapters::parsec
