// StarPU 1.4: submission, declared dependencies and waits, from the public functions.
#include <alloca.h>
#include <cstring>

#include "adapters/common/interpose.hpp"
#include "adapters/starpu/v14/policy.hpp"

namespace taskscope::adapters::starpu {
namespace {

// A call of the program's that submits a task.
struct Call {
    starpu_task* task;
    bool honours_order;
    bool waits;
};

thread_local Call* t_call;

bool is_named(const starpu_task& task, const char* prefix) {
    return task.name != nullptr && std::strncmp(task.name, prefix, std::strlen(prefix)) == 0;
}

// Data that had no value gets the result by a copy from a replicate, whose handle is never ordered.
bool finishes_reduction(starpu_task* task) {
    if (is_named(*task, "redux_task_reduction") || is_named(*task, "redux_task_empty")) return true;
    return is_named(*task, "data_cpy") && task->cl != nullptr && STARPU_TASK_GET_NBUFFERS(task) == 2 &&
           g_data[STARPU_TASK_GET_HANDLE(task, 0)].ever_reduced &&
           g_starpu.data_is_ordered(STARPU_TASK_GET_HANDLE(task, 1)) == 0;
}

int submit(starpu_task* task, bool honours_order, auto real) {
    if (t_call != nullptr && t_call->task == task) return real();
    Call call{task, honours_order, false};
    Call* outer = std::exchange(t_call, &call);
    if (outer == nullptr) taskscope_runtime_enter();
    forget_if_new(task);
    if (!watch_context(task->sched_ctx < STARPU_NMAX_SCHED_CTXS ? task->sched_ctx : g_starpu.current_context()))
        note_submission(task);
    const int result = real();
    if (call.waits) taskscope_wait_end();
    if (outer == nullptr) taskscope_runtime_leave();
    t_call = outer;
    return result;
}

template <bool HonoursOrder>
int on_submit(int (*real)(starpu_task*), starpu_task* task) {
    return submit(task, HonoursOrder, [&] { return real(task); });
}

int on_submit_to(int (*real)(starpu_task*, unsigned), starpu_task* task, unsigned context) {
    task->sched_ctx = context;  // as the real function is about to
    return submit(task, true, [&] { return real(task, context); });
}

void on_tag_dependencies(void (*real)(starpu_tag_t, unsigned, starpu_tag_t*), starpu_tag_t tag, unsigned count,
                         starpu_tag_t* others) {
    for (unsigned i = 0; i < count; ++i) taskscope_tag_depends(kUserTags, tag, others[i], TASKSCOPE_EDGE_START);
    real(tag, count, others);
}

int on_tag_wait(int (*real)(starpu_tag_t), starpu_tag_t tag) {
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    taskscope_wait_for_tag(kUserTags, tag);
    const int result = real(tag);
    taskscope_wait_end();
    return result;
}

int wait_for(starpu_task* const* tasks, unsigned count, auto real) {
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    for (unsigned i = 0; i < count; ++i) taskscope_wait_for_task(g_tasks[tasks[i]].latest);
    const int result = real();
    taskscope_wait_end();
    return result;
}

int on_wait(int (*real)(starpu_task*), starpu_task* task) {
    return wait_for(&task, 1, [&] { return real(task); });
}

int on_wait_array(int (*real)(starpu_task**, unsigned), starpu_task** tasks, unsigned count) {
    return wait_for(tasks, count, [&] { return real(tasks, count); });
}

template <typename Item>
void declare_from_list(void (*declare)(Item, unsigned, Item*), Item item, unsigned count, va_list list) {
    auto* others = static_cast<Item*>(alloca((count + 1) * sizeof(std::uint64_t)));
    for (unsigned i = 0; i < count; ++i) others[i] = va_arg(list, Item);
    if (count > 0) declare(item, count, others);
}

}  // namespace

void forget_if_new(starpu_task* task) {
    TaskState& state = g_tasks[task];
    if (task->starpu_private == nullptr || (state.submitted && task->status == STARPU_TASK_INIT)) state = {};
}

// A task that comes by no call of the program's is regenerated, or else new: a conversion, or one from a
// starpu_task_insert that calls StarPU's other functions directly.
void note_submission(starpu_task* task) {
    Call* call = t_call != nullptr && t_call->task == task ? t_call : nullptr;
    // StarPU's own empty tasks mirror its implicit dependencies and the program's acquisitions; we derive both.
    const bool is_internal = task->cl == nullptr && is_named(*task, "_starpu_");
    if (is_internal || (call == nullptr && task->regenerate == 0)) g_tasks[task] = {};
    if (is_internal) return;
    const bool honours_order = call != nullptr ? call->honours_order : task->regenerate == 0 && task->mf_skip == 0;
    record_submission(task, honours_order && !is_named(*task, "redux_task_"),
                      finishes_reduction(task) ? STARPU_TASK_GET_HANDLE(task, 0) : nullptr);
    if (call == nullptr || task->synchronous == 0) return;
    call->waits = true;
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    taskscope_wait_for_task(g_tasks[task].latest);
}

INTERPOSE(starpu_task_submit, on_submit<true>)
INTERPOSE(starpu_task_submit_nodeps, on_submit<false>)
INTERPOSE(starpu_task_submit_to_ctx, on_submit_to)
INTERPOSE(starpu_tag_declare_deps_array, on_tag_dependencies)
INTERPOSE(starpu_tag_wait, on_tag_wait)
INTERPOSE(starpu_task_wait, on_wait)
INTERPOSE(starpu_task_wait_array, on_wait_array)

// A list of unknown length cannot be forwarded, so these go through StarPU's equivalents for arrays.
#define DECLARE_THROUGH_ARRAY(function, Item)                                \
    extern "C" TASKSCOPE_API void function(Item item, unsigned count, ...) { \
        va_list list;                                                        \
        va_start(list, count);                                               \
        declare_from_list<Item>(function##_array, item, count, list);        \
        va_end(list);                                                        \
    }

DECLARE_THROUGH_ARRAY(starpu_tag_declare_deps, starpu_tag_t)
DECLARE_THROUGH_ARRAY(starpu_task_declare_deps, starpu_task*)
DECLARE_THROUGH_ARRAY(starpu_task_declare_end_deps, starpu_task*)

}  // namespace taskscope::adapters::starpu
