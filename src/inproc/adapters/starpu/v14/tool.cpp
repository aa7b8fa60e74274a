// taskscope as StarPU's profiling tool. StarPU takes one tool and one callback per event, so we pass each event on to
// the tool that the user would have had.
#include <dlfcn.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/workers.hpp"

namespace taskscope::adapters::starpu {
namespace {

constexpr char kEntryPoint[] = "starpu_prof_tool_library_register";
// `run` moves the user's STARPU_PROF_TOOL here.
constexpr char kUserToolVariable[] = "TASKSCOPE_STARPU_PROF_TOOL";
constexpr std::size_t kEvents = starpu_prof_tool_event_user_end + 1;

std::atomic<starpu_prof_tool_cb_func> g_user_callbacks[kEvents];
thread_local starpu_task* t_begun_here;

void explain_hidden_calls() {
    static std::atomic<bool> explained;
    if (explained.load(std::memory_order_relaxed) || explained.exchange(true)) return;
    taskscope_warn(
        "this StarPU hides its calls to itself (-Bsymbolic-functions). Tasks, their times and their data are exact. "
        "Not seen: transfers; throttling; and what starpu_task_insert does itself, which is its cost, its wait for a "
        "synchronous task, and its STARPU_TASK_DEPS_ARRAY");
}

// The job hooks are the better source: they also show the workers that only assist.
void begin_function() {
    if (sees_job_hooks()) return;
    explain_hidden_calls();
    starpu_task* task = g_starpu.current_task();
    if (t_begun_here != nullptr || task == nullptr || is_asynchronous(task)) return;
    t_begun_here = task;
    begin_job(task, g_starpu.rank_in_task());
}

// A parallel task has more ends than starts.
void end_function() {
    if (starpu_task* task = std::exchange(t_begun_here, nullptr)) end_job(task);
}

// StarPU's events are not always the type that they say, so each has its own callback. The user's runs outside tasks.
template <std::size_t Event>
void on_event(starpu_prof_tool_info* info, starpu_prof_tool_event_info* event, starpu_prof_tool_api_info* api) {
    switch (Event) {
        case starpu_prof_tool_event_init_begin: note_initialising(); break;
        case starpu_prof_tool_event_init_end: note_initialised(); break;
        case starpu_prof_tool_event_terminate: note_terminated(); break;
        case starpu_prof_tool_event_driver_init_start: begin_driver(info->worker_id); break;
        case starpu_prof_tool_event_driver_init_end: declare_worker(); break;
        case starpu_prof_tool_event_driver_deinit: retire_worker(); break;
        case starpu_prof_tool_event_end_cpu_exec:
        case starpu_prof_tool_event_end_gpu_exec: end_function(); break;
        default: break;
    }
    if (const auto callback = g_user_callbacks[Event].load(std::memory_order_acquire)) callback(info, event, api);
    if (Event == starpu_prof_tool_event_start_cpu_exec || Event == starpu_prof_tool_event_start_gpu_exec)
        begin_function();
}

template <std::size_t... Event>
void register_all(starpu_prof_tool_entry_register_func add, std::index_sequence<Event...> /*all but "none"*/) {
    (add(static_cast<starpu_prof_tool_event>(Event + 1), on_event<Event + 1>, starpu_prof_tool_command_reg), ...);
}

void add_user_callback(starpu_prof_tool_event event, starpu_prof_tool_cb_func callback,
                       starpu_prof_tool_command /*how*/) {
    if (static_cast<std::size_t>(event) < kEvents) g_user_callbacks[event] = callback;
}

void remove_user_callback(starpu_prof_tool_event event, starpu_prof_tool_cb_func /*callback*/,
                          starpu_prof_tool_command how) {
    add_user_callback(event, nullptr, how);
}

Dl_info module_of(void* address) {
    Dl_info info{};
    dladdr(address, &info);
    return info;
}

bool is_ours(void* function) {
    return module_of(function).dli_fbase == module_of(reinterpret_cast<void*>(&is_ours)).dli_fbase;
}

// As StarPU would look: in the library that the variable names, or else among those that are loaded.
void* find_user_tool() {
    const char* path = std::getenv(kUserToolVariable);
    if (path == nullptr || *path == '\0') {
        void* first = dlsym(RTLD_DEFAULT, kEntryPoint);
        return first != nullptr && !is_ours(first) ? first : dlsym(RTLD_NEXT, kEntryPoint);
    }
    void* library = dlopen(path, RTLD_LAZY);
    void* entry = library != nullptr ? dlsym(library, kEntryPoint) : nullptr;
    if (entry == nullptr) dprintf(STDERR_FILENO, "taskscope: cannot load STARPU_PROF_TOOL: %s\n", dlerror());
    return entry != nullptr && is_ours(entry) ? nullptr : entry;
}

bool should_observe(void* function_of_starpu) {
    if (taskscope_recording() == 0) return false;
    binding::Library* library = binding::library_around(taskscope_adapter, function_of_starpu);
    return library != nullptr && is_observed(*library);
}

}  // namespace

extern "C" TASKSCOPE_API void starpu_prof_tool_library_register(starpu_prof_tool_entry_register_func add,
                                                                starpu_prof_tool_entry_register_func remove) {
    const int saved_errno = errno;
    if (should_observe(reinterpret_cast<void*>(add))) {
        for (auto& callback : g_user_callbacks) callback = nullptr;
        register_all(add, std::make_index_sequence<kEvents - 1>());
        add = add_user_callback;
        remove = remove_user_callback;
    }
    const auto user_tool = reinterpret_cast<starpu_prof_tool_entry_func>(find_user_tool());
    dlerror();
    errno = saved_errno;
    if (user_tool != nullptr) user_tool(add, remove);
}

}  // namespace taskscope::adapters::starpu
