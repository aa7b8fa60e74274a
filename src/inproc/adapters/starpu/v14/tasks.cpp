// StarPU 1.4: submission, declared dependencies and waits, from the public functions.
#include <cstring>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/v14/policy.hpp"

namespace taskscope::adapters::starpu {
namespace {

struct Submission;

thread_local Submission* t_submission;

// A call of the program's that submits a task.
struct Submission {
    starpu_task* task;
    Submission* outer;
    bool honours_order;
    bool waits;

    void operator()() const {
        if (waits) taskscope_wait_end();
        if (outer == nullptr) taskscope_runtime_leave();
        t_submission = outer;
    }
};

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

template <bool HonoursOrder>
void on_submit(Call& call, starpu_task* task) {
    if (t_submission != nullptr && t_submission->task == task) return;
    if (t_submission == nullptr) taskscope_runtime_enter();
    t_submission = &call.keep<Submission>(Submission{task, t_submission, HonoursOrder, false});
    forget_if_new(task);
    if (!watch_context(task->sched_ctx < STARPU_NMAX_SCHED_CTXS ? task->sched_ctx : g_starpu.current_context()))
        note_submission(task);
}

void on_submit_to(Call& call, starpu_task* task, unsigned context) {
    task->sched_ctx = context;  // as the real function is about to
    on_submit<true>(call, task);
}

void on_tag_dependencies(Call& /*call*/, starpu_tag_t tag, unsigned count, const starpu_tag_t* others) {
    for (unsigned i = 0; i < count; ++i) taskscope_tag_depends(kUserTags, tag, others[i], TASKSCOPE_EDGE_START);
}

void on_listed_tag_dependencies(Call& call, starpu_tag_t tag, unsigned count) {
    for (unsigned i = 0; i < count; ++i) taskscope_tag_depends(kUserTags, tag, call.word(2 + i), TASKSCOPE_EDGE_START);
}

void on_tag_wait(Call& call, starpu_tag_t tag) {
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    taskscope_wait_for_tag(kUserTags, tag);
}

void on_wait_for_tasks(Call& call, starpu_task* const* tasks, unsigned count) {
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    for (unsigned i = 0; i < count; ++i) taskscope_wait_for_task(g_tasks[tasks[i]].latest);
}

void on_wait_for_task(Call& call, starpu_task* task) { on_wait_for_tasks(call, &task, 1); }

}  // namespace

void forget_if_new(starpu_task* task) {
    TaskState& state = g_tasks[task];
    if (task->starpu_private == nullptr || (state.submitted && task->status == STARPU_TASK_INIT)) state = {};
}

// A task that comes by no call of the program's is regenerated, or else new: a conversion, or one from a
// starpu_task_insert that calls StarPU's other functions directly.
void note_submission(starpu_task* task) {
    Submission* call = t_submission != nullptr && t_submission->task == task ? t_submission : nullptr;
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

WRAP(starpu_task_submit, on_submit<true>)
WRAP(starpu_task_submit_nodeps, on_submit<false>)
WRAP(starpu_task_submit_to_ctx, on_submit_to)
WRAP(starpu_tag_declare_deps_array, on_tag_dependencies)
WRAP(starpu_tag_wait, on_tag_wait)
WRAP(starpu_tag_declare_deps, on_listed_tag_dependencies)
WRAP(starpu_task_wait, on_wait_for_task)
WRAP(starpu_task_wait_array, on_wait_for_tasks)

}  // namespace taskscope::adapters::starpu
