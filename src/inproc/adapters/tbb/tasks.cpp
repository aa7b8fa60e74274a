// oneTBB. The runtime is handed a proxy in place of each task, which runs the real one and then each that it returns.
//
// A wait is for the tasks of one context. Their number has no bound, so they are not listed: each context has a control
// task that depends on them, and the wait is for that.
#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/common/openmp_worker.hpp"
#include "inproc/adapters/tbb/finishing.hpp"

namespace taskscope::adapters {
namespace {

struct Task;
using Step = Task* (*)(Task* self, void* execution_data);

// These two are as in <oneapi/tbb/detail/_task.h>. Programs hold that code, so the library cannot change them.
struct Methods {
    void (*destructors[2])();
    Step execute;
    Step cancel;
};

struct alignas(64) Task {
    const Methods* methods;
    std::uint64_t traits;  // 0 but for the runtime's own
    std::uint64_t reserved[6];
};

// What happened in a context since the last wait for it.
struct Group {
    taskscope_task all_done;
    const void* awaited;  // the wait_context of a thread that waits for it
};

struct Proxy {
    Task base;
    Task* real;
    taskscope_task task;
    Group* group;
    taskscope_task all_done;
    Proxy* outer;  // that this thread was running before
    bool entered;
    bool recording;  // its end is still to be recorded
};

void* (*g_allocate)(std::size_t);
void (*g_deallocate)(void*);
AddressMap<Group, 6> g_groups;
AddressMap<taskscope_name, 4> g_names;
std::atomic<std::int64_t> g_open_groups;
thread_local Proxy* t_running;

void ensure_worker(bool dedicated) {
    if (!t_is_openmp_worker) become_openmp_worker(dedicated ? 1 : 0);
}

// The task's type holds that of the user's lambda. Whoever reads the trace demangles it.
__attribute__((noinline)) taskscope_name name_by_type(const Methods* methods) {
    const auto* type = reinterpret_cast<const char* const* const*>(methods)[-1];
    constexpr std::size_t kLongestName = 1024;
    char text[kLongestName] = "_ZTS";
    const char* mangled = type == nullptr ? "" : type[1] + (*type[1] == '*' ? 1 : 0);
    const std::size_t bytes = std::strlen(mangled);
    if (bytes == 0 || bytes + sizeof "_ZTS" > sizeof text)
        return taskscope_intern_code(nullptr, reinterpret_cast<const void*>(methods->execute), nullptr);
    std::memcpy(text + std::strlen(text), mangled, bytes + 1);
    return taskscope_intern(text);
}

taskscope_name name_of(const Task& task) {
    const std::atomic_ref name(g_names[task.methods]);
    if (name.load(std::memory_order_relaxed) == 0) name.store(name_by_type(task.methods), std::memory_order_relaxed);
    return name.load(std::memory_order_relaxed);
}

taskscope_task open_group(Group& group) {
    const std::atomic_ref all_done(group.all_done);
    taskscope_task known = all_done.load();
    if (known != 0) return known;
    const taskscope_task fresh = taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL);
    if (fresh == 0 || !all_done.compare_exchange_strong(known, fresh)) return known;
    ++g_open_groups;
    return fresh;
}

void stand_in_for(Task* real, Proxy& proxy) {
    proxy.real = real;
    proxy.task = taskscope_task_submit(name_of(*real), TASKSCOPE_TASK_EXPLICIT);
    if (proxy.all_done != 0) taskscope_task_depends(proxy.all_done, proxy.task);
}

void stop_recording(Proxy& proxy) {
    if (std::exchange(proxy.recording, false)) taskscope_task_end();
}

Task* go_on_with(Task* next, Proxy& proxy) {
    if (next != nullptr) stand_in_for(next, proxy);
    stop_recording(proxy);
    if (std::exchange(proxy.entered, false)) t_running = proxy.outer;
    if (next != nullptr) return &proxy.base;
    g_deallocate(&proxy);
    return nullptr;
}

Task* execute(Task* self, void* execution_data) {
    auto& proxy = *reinterpret_cast<Proxy*>(self);
    ensure_worker(true);
    proxy.outer = std::exchange(t_running, &proxy);
    proxy.entered = proxy.recording = true;
    taskscope_task_begin(proxy.task);
    return go_on_with(proxy.real->methods->execute(proxy.real, execution_data), proxy);
}

// The runtime also calls it when `execute` has thrown.
Task* cancel(Task* self, void* execution_data) {
    auto& proxy = *reinterpret_cast<Proxy*>(self);
    if (!proxy.entered) taskscope_task_cancel(proxy.task);
    return go_on_with(proxy.real->methods->cancel(proxy.real, execution_data), proxy);
}

constexpr Methods kProxyMethods{{}, execute, cancel};

void replace_task(Call& call, Task* task, Group* group) {
    if (task->methods == &kProxyMethods || task->traits != 0) return;
    ensure_worker(false);
    auto* proxy = new (g_allocate(sizeof(Proxy)))
        Proxy{.base = {&kProxyMethods}, .group = group, .all_done = group != nullptr ? open_group(*group) : 0};
    stand_in_for(task, *proxy);
    call.replace<0>(proxy);
}

void on_spawn(Call& call, Task* task, const void* context) { replace_task(call, task, &g_groups[context]); }
void on_enqueue_alone(Call& call, Task* task) { replace_task(call, task, nullptr); }

struct Waiting {
    Group* group;  // null if it waits within its own context, and so cannot be waiting for all of it
};

Waiting begin_wait(const void* wait_context, const void* context) {
    ensure_worker(false);
    Group& group = g_groups[context];
    for (const Proxy* running = t_running; running != nullptr; running = running->outer) {
        if (running->group != &group) continue;
        taskscope_wait_begin(TASKSCOPE_WAIT_CHILDREN);
        return {};
    }
    std::atomic_ref(group.awaited).store(wait_context);
    const bool for_all =
        t_running == nullptr && std::atomic_ref(group.all_done).load() != 0 && g_open_groups.load() == 1;
    taskscope_wait_begin(for_all ? TASKSCOPE_WAIT_ALL : TASKSCOPE_WAIT_TASKS);
    return {&group};
}

void end_wait(void* waiting) {
    if (Group* group = static_cast<Waiting*>(waiting)->group) {
        std::atomic_ref(group->awaited).store(nullptr);
        if (const taskscope_task done = std::atomic_ref(group->all_done).exchange(0)) {
            --g_open_groups;
            taskscope_wait_for_task(done);
        }
    }
    taskscope_wait_end();
}

void on_wait_for_context(Call& call, const void* wait_context, const void* context) {
    Waiting waiting = begin_wait(wait_context, context);
    call_and_finish(call, end_wait, &waiting);
    call.finish(0);
}

void on_execute_and_wait(Call& call, Task* task, const void* task_context, const void* wait_context,
                         const void* context) {
    on_spawn(call, task, task_context);
    on_wait_for_context(call, wait_context, context);
}

// The last task of a context lets the waiter go before it returns, and may then lose its core to it.
void on_notify_waiters(Call& /*call*/, const void* wait_context) {
    Proxy* running = t_running;
    if (running != nullptr && running->group != nullptr &&
        std::atomic_ref(running->group->awaited).load() == wait_context)
        stop_recording(*running);
}

// The thread goes on with another stack, and any thread may come back to this one.
void on_suspend(Call& call) {
    static std::atomic<bool> said;
    if (!said.exchange(true))
        taskscope_edges_unobserved("the program suspends tasks, and what resumes them is not seen");
    Proxy* running = std::exchange(t_running, nullptr);
    if (running != nullptr) taskscope_task_suspend();
    call.then([running, calls = exchange_pending_calls(nullptr)] {
        exchange_pending_calls(calls);
        ensure_worker(true);
        t_running = running;
        if (running != nullptr) taskscope_task_begin(running->task);
    });
}

}  // namespace

bool is_runtime(const ElfObject& object) { return object.defines("TBB_runtime_version"); }

bool understands(Library& library) {
    const char* (*version)() = nullptr;
    if (!is_only_copy(library) || !find(library, "TBB_runtime_version", version) ||
        !find(library, "_ZN3tbb6detail2r122cache_aligned_allocateEm", g_allocate) ||
        !find(library, "_ZN3tbb6detail2r124cache_aligned_deallocateEPv", g_deallocate))
        return false;
    const taskscope_runtime_info info{sizeof info, TASKSCOPE_POLICY_STEAL_LIFO, 0, 0, "oneTBB", version(), ""};
    taskscope_runtime_describe(&info);
    return true;
}

WRAP(_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE, on_spawn)
WRAP(_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextEt, on_spawn)
WRAP(_ZN3tbb6detail2r16submitERNS0_2d14taskERNS2_18task_group_contextEPNS1_5arenaEm, on_spawn)
WRAP(_ZN3tbb6detail2r17enqueueERNS0_2d14taskERNS2_18task_group_contextEPNS2_15task_arena_baseE, on_spawn)
WRAP(_ZN3tbb6detail2r17enqueueERNS0_2d14taskEPNS2_15task_arena_baseE, on_enqueue_alone)
WRAP(_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE, on_wait_for_context)
WRAP(_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_,
     on_execute_and_wait)
WRAP(_ZN3tbb6detail2r114notify_waitersEm, on_notify_waiters)
WRAP(_ZN3tbb6detail2r17suspendEPFvPvPNS1_18suspend_point_typeEES2_, on_suspend)

}  // namespace taskscope::adapters
