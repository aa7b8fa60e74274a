#include "adapters/parsec/streams.hpp"

#include <atomic>
#include <cstdio>

#include "adapters/common/interpose.hpp"
#include "adapters/parsec/library.hpp"

namespace taskscope::adapters::parsec {

namespace {

struct ThreadState {
    bool is_worker;
    bool calls_parsec;  // so it is one of the program's
    bool is_parked;
    int task_depth;
};

thread_local ThreadState t_thread;
std::atomic<int> g_open_taskpools;
std::atomic<bool> g_saw_execution;
std::atomic<bool> g_saw_taskpool;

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
void* on_init(void* (*real)(int, int*, char***), int cores, int* argc, char*** argv) {
    t_thread.calls_parsec = true;
    taskscope_runtime_enter();
    void* context = real(cores, argc, argv);
    taskscope_runtime_leave();
    if (context == nullptr) return context;
    const taskscope_runtime_info info{
        sizeof info, TASKSCOPE_POLICY_STEAL_LIFO, TASKSCOPE_RUNTIME_PRIORITIES, 0, "PaRSEC", g_parsec.version, ""};
    taskscope_runtime_describe(&info);
    begin_worker(0, false);
    return context;
}

int on_fini(int (*real)(void*), void* context) {
    if (g_saw_taskpool && !g_saw_execution) {
        taskscope_warn(
            "no PaRSEC task was seen to run. If some did, this PaRSEC hides its calls to itself: build it with GCC, "
            "and "
            "without -Bsymbolic-functions or -fno-semantic-interposition");
    }
    end_worker();
    taskscope_runtime_enter();
    const int result = real(context);
    taskscope_runtime_leave();
    return result;
}

// The other streams spend their whole life in here.
int on_stream_loop(int (*real)(Stream*), Stream* stream) {
    if (t_thread.calls_parsec) return real(stream);
    begin_worker(stream->number, true);
    const int result = real(stream);
    end_worker();
    return result;
}

int on_add_taskpool(int (*real)(void*, void*), void* context, void* taskpool) {
    if (!t_thread.is_worker && !t_thread.is_parked) t_thread.calls_parsec = true;
    g_saw_taskpool = true;
    ++g_open_taskpools;
    return real(context, taskpool);
}

int on_context_wait(int (*real)(void*), void* context) {
    t_thread.calls_parsec = true;
    taskscope_wait_begin(TASKSCOPE_WAIT_ALL);
    const int result = real(context);
    g_open_taskpools = 0;
    taskscope_wait_end();
    return result;
}

// We do not know which tasks are a taskpool's, unless it is the only one.
int on_taskpool_wait(int (*real)(void*), void* taskpool) {
    taskscope_wait_begin(g_open_taskpools == 1 && t_thread.task_depth == 0 ? TASKSCOPE_WAIT_ALL : TASKSCOPE_WAIT_TASKS);
    const int result = real(taskpool);
    taskscope_wait_end();
    return result;
}

void on_throttle(void (*real)(void*, int), void* taskpool, int threshold) {
    taskscope_wait_begin(TASKSCOPE_WAIT_THROTTLE);
    real(taskpool, threshold);
    taskscope_wait_end();
}

}  // namespace

void enter_task() {
    if (!g_saw_execution.load(std::memory_order_relaxed)) g_saw_execution = true;
    ++t_thread.task_depth;
}

void leave_task() { --t_thread.task_depth; }

// Its polling is no work of the program's, so it waits for good.
void note_scheduling_thread() {
    ThreadState& thread = t_thread;
    if (!thread.is_worker && !thread.calls_parsec && !std::exchange(thread.is_parked, true))
        taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
}

void note_several_ranks() {
    static std::atomic<bool> warned;
    if (warned.load(std::memory_order_relaxed) || warned.exchange(true)) return;
    taskscope_warn(
        "PaRSEC's dependencies between ranks are not edges here: each rank's graph and critical path are its own, and "
        "time spent waiting for another rank counts as submission or runtime");
}

INTERPOSE(parsec_init, on_init)
INTERPOSE(parsec_fini, on_fini)
INTERPOSE(__parsec_context_wait, on_stream_loop)
INTERPOSE(parsec_context_add_taskpool, on_add_taskpool)
INTERPOSE(parsec_context_wait, on_context_wait)
INTERPOSE(parsec_taskpool_wait, on_taskpool_wait)
INTERPOSE(parsec_execute_and_come_back, on_throttle)

}  // namespace taskscope::adapters::parsec
