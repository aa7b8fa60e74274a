// The program's prologues, epilogues and callbacks.
//
// A stand-in takes a callback's place only while StarPU owns the task, and gives it back before it calls the program.
// The argument is never touched, so the program may change both and submit the task again.
#include <cstring>
#include <initializer_list>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/objects.hpp"
#include "inproc/adapters/starpu/stand_ins.hpp"

namespace taskscope::adapters::starpu {
namespace {

using Callback = void (*)(void*);
using Field = Callback starpu_task::*;

enum class Moment : std::uint8_t { BeforeStart, BeforeDone, AfterDone };

constexpr std::size_t kMostFunctions = 128;

// StarPU and StarPU-MPI have a few callbacks of their own. Their time is the runtime's.
bool is_starpus_own(Callback callback) {
    constexpr std::size_t kRemembered = 31;
    static std::atomic<Callback> known[2][kRemembered];  // the program's, and StarPU's
    const std::size_t slot = reinterpret_cast<std::uintptr_t>(callback) % kRemembered;
    for (const bool own : {false, true}) {
        if (known[own ? 1 : 0][slot].load(std::memory_order_relaxed) == callback) return own;
    }
    const char* path = binding::path_around(reinterpret_cast<const void*>(callback));
    const char* slash = path != nullptr ? std::strrchr(path, '/') : nullptr;
    const bool own = slash != nullptr && std::strstr(slash, "/libstarpu") == slash;
    known[own ? 1 : 0][slot].store(callback, std::memory_order_relaxed);
    return own;
}

template <Field Place, Moment When>
__attribute__((noinline)) void run(Callback callback, void* argument) {
    starpu_task* task = g_starpu.current_task();
    taskscope_task owner = 0;
    if (task != nullptr) {
        TaskState& state = g_tasks[task];
        const bool of_codelet = When == Moment::AfterDone && std::exchange(state.has_callback_of_codelet, false);
        StandIns<run<Place, When>, kMostFunctions>::remove(task->*Place, of_codelet ? nullptr : callback);
        owner = state.latest;
    }
    const taskscope_name name = taskscope_intern_code(nullptr, reinterpret_cast<const void*>(callback), nullptr);
    const taskscope_task self = taskscope_task_submit(
        name, TASKSCOPE_TASK_CALLBACK | TASKSCOPE_SUBMIT_UNDEFERRED | TASKSCOPE_SUBMIT_ENTERS_RUNTIME);
    if (When == Moment::BeforeStart) taskscope_task_depends(owner, self);
    if (When == Moment::AfterDone) taskscope_task_depends(self, owner);
    taskscope_task_begin(self);
    taskscope_region_begin(name);
    callback(argument);
    taskscope_region_end();
    if (When == Moment::BeforeDone) taskscope_task_release(owner);
    taskscope_task_end();
    taskscope_runtime_leave();
}

template <Field Place, Moment When>
bool watch(starpu_task& task) {
    if (task.*Place == nullptr || is_starpus_own(task.*Place)) return false;
    if (StandIns<run<Place, When>, kMostFunctions>::install(task.*Place)) return true;
    static std::atomic<bool> warned;
    if (!warned.exchange(true))
        taskscope_warn("the program has over 127 callback functions; the time of the others counts as the runtime's");
    return false;
}

// A codelet of StarPU 1.3.7 has none.
auto callback_of([[maybe_unused]] const auto* codelet) -> decltype(starpu_task::callback_func) {
    if constexpr (requires { codelet->callback_func; }) {
        if (codelet != nullptr) return codelet->callback_func;
    }
    return nullptr;
}

}  // namespace

void watch_prologues(starpu_task& task) {
    watch<&starpu_task::prologue_callback_func, Moment::BeforeStart>(task);
    watch<&starpu_task::prologue_callback_pop_func, Moment::BeforeStart>(task);
}

void watch_callbacks(starpu_task& task) {
#if STARPU_MINOR_VERSION >= 4
    watch<&starpu_task::epilogue_callback_func, Moment::BeforeDone>(task);
#endif
    // StarPU calls the codelet's only for a task that has none.
    const bool of_codelet = task.callback_func == nullptr && callback_of(task.cl) != nullptr;
    if (of_codelet) task.callback_func = callback_of(task.cl);
    const bool watched = watch<&starpu_task::callback_func, Moment::AfterDone>(task);
    if (of_codelet && watched) g_tasks[&task].has_callback_of_codelet = true;
    if (of_codelet && !watched) task.callback_func = nullptr;
}

}  // namespace taskscope::adapters::starpu
