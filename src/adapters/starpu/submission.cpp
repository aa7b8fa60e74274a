// A task's way from submission to ready.
#include <dlfcn.h>
#include <execinfo.h>
#include <cstring>

#include "adapters/starpu/interpose.hpp"
#include "adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

constexpr std::int64_t kNoIteration = -1;

struct Iterations {
    std::atomic<std::int64_t> outermost{kNoIteration};
    std::atomic<int> depth{0};
};

Iterations g_iterations;
std::atomic<bool> g_reached_inside;
thread_local starpu_task* t_in_task_submit;  // the one task whose implicit dependencies StarPU is about to honour

bool is_blank(const char* text) { return text == nullptr || *text == '\0'; }

const void* function_of(const starpu_codelet& codelet) {
    for (const auto function : {codelet.cpu_funcs[0], codelet.cuda_funcs[0], codelet.opencl_funcs[0]}) {
        if (function != nullptr) return reinterpret_cast<const void*>(function);
    }
    return nullptr;
}

// The innermost return address outside StarPU and us. starpu_task_insert is variadic and cannot be interposed.
const void* find_submission_site() {
    constexpr int kMaxFrames = 16;
    void* frames[kMaxFrames];
    const int saved_errno = errno;
    const int count = backtrace(frames, kMaxFrames);
    errno = saved_errno;
    for (int i = 0; i < count; ++i) {
        Dl_info info{};
        if (dladdr(frames[i], &info) == 0) continue;
        const char* slash = std::strrchr(info.dli_fname, '/');
        const char* file = slash != nullptr ? slash + 1 : info.dli_fname;
        const auto is = [&](const char* prefix) { return std::strncmp(file, prefix, std::strlen(prefix)) == 0; };
        if (is("libc.so")) return nullptr;
        if (!is("libstarpu") && !is("libtaskscope")) return frames[i];
    }
    return nullptr;
}

// Unwinding costs microseconds, so each kernel keeps the site of its first submission.
taskscope_name kernel_of(const starpu_task& task) {
    const starpu_codelet& codelet = *task.cl;
    const char* text = codelet.name;
    if (is_blank(text) && codelet.model != nullptr) text = codelet.model->symbol;
    if (is_blank(text)) text = task.name;
    const taskscope_name without_site = taskscope_intern_code(text, function_of(codelet), nullptr);
    constexpr std::size_t kKernelsWithSites = 4096;
    static std::atomic<taskscope_name> with_site[kKernelsWithSites];
    if (without_site >= kKernelsWithSites) return without_site;
    taskscope_name name = with_site[without_site].load(std::memory_order_relaxed);
    if (name == 0) {
        name = taskscope_intern_code(text, function_of(codelet), find_submission_site());
        with_site[without_site].store(name, std::memory_order_relaxed);
    }
    return name;
}

void record_buffers(starpu_task* task, bool honours_order) {
    const auto count = static_cast<unsigned>(STARPU_TASK_GET_NBUFFERS(task));
    for (unsigned i = 0; i < count; ++i) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        const auto mode = static_cast<unsigned>(STARPU_TASK_GET_MODE(task, i));
        if ((mode & STARPU_SCRATCH) != 0) continue;
        const bool ordered =
            honours_order && task->sequential_consistency != 0 && g_starpu.data_is_ordered(handle) != 0 &&
            (task->handles_sequential_consistency == nullptr || task->handles_sequential_consistency[i] != 0);
        record_access(handle, ordered ? ordered_access(mode) : TASKSCOPE_ACCESS_UNORDERED);
    }
}

void record_attributes(const starpu_task& task) {
    if (task.priority != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, task.priority);
    if (task.flops >= 1 && task.flops < 9e18)
        taskscope_task_set(TASKSCOPE_ATTRIBUTE_FLOPS, static_cast<std::int64_t>(task.flops));
    if (task.execute_on_a_specific_worker != 0) taskscope_task_set(TASKSCOPE_ATTRIBUTE_WORKER, task.workerid);
    const std::int64_t iteration = g_iterations.outermost.load(std::memory_order_relaxed);
    if (iteration != kNoIteration) taskscope_task_set(TASKSCOPE_ATTRIBUTE_ITERATION, iteration);
}

// These mirror StarPU's implicit dependencies, which depend on timing; we derive ours from the accesses.
bool is_internal_join(const starpu_task& task) {
    constexpr char kPrefix[] = "_starpu_sync_task";
    return task.cl == nullptr && task.name != nullptr && std::strncmp(task.name, kPrefix, sizeof kPrefix - 1) == 0;
}

void record_submission(starpu_task* task, bool honours_order) {
    TaskState& state = g_tasks[task];
    const Role role = task->cl == nullptr ? Role{state.role} : Role::Ordinary;
    state.role = Role::Ordinary;
    if (role == Role::AlreadyRecorded) return;
    if (role == Role::ReleasesData) taskscope_task_release(state.latest);
    if (role == Role::ReleasesData || is_internal_join(*task)) {
        state.latest = 0;
        return;
    }
    const bool has_body = task->cl != nullptr && task->where != STARPU_NOWHERE;
    state.latest = has_body ? taskscope_task_submit(kernel_of(*task), TASKSCOPE_TASK_EXPLICIT)
                            : taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL);
    if (task->cl != nullptr) record_buffers(task, honours_order && t_reducing == nullptr);
    if (has_body) record_attributes(*task);
    if (t_reducing != nullptr) {
        record_access(t_reducing, TASKSCOPE_ACCESS_COMBINE);
        taskscope_task_tag(state.latest, kReductions, g_data[t_reducing].number);
    }
    if (task->use_tag != 0) taskscope_task_tag(state.latest, kUserTags, task->tag_id);
    if (state.tag != 0) taskscope_task_tag(state.latest, kTaskObjects, state.tag);
}

void warn_of_hidden_calls() {
    if (g_reached_inside.exchange(true)) return;
    taskscope_warn(
        "this StarPU hides its internal calls, so its tasks were not recorded; link it without -Bsymbolic-functions");
}

Job* on_job_create(Job* (*real)(starpu_task*), starpu_task* task) {
    if (!g_reached_inside.load(std::memory_order_relaxed)) g_reached_inside = true;
    TaskState& state = g_tasks[task];
    state.tag = 0;
    if (state.role == Role::Ordinary) state.latest = 0;
    return real(task);
}

int on_task_submit(int (*real)(starpu_task*), starpu_task* task) {
    starpu_task* outer = std::exchange(t_in_task_submit, task);

    const bool bracketed = outer == nullptr;
    if (bracketed) taskscope_runtime_enter();
    const int result = real(task);
    if (bracketed) taskscope_runtime_leave();
    if (result == 0 && !g_reached_inside.load(std::memory_order_relaxed)) warn_of_hidden_calls();
    t_in_task_submit = outer;
    return result;
}

// A regenerated task comes here directly, and gets no implicit dependencies.
int on_submit_job(int (*real)(Job*), Job* job) {
    record_submission(job->task, job->task == t_in_task_submit);
    return real(job);
}

int on_submit_without_dependencies(int (*real)(starpu_task*), starpu_task* task) {
    record_submission(task, false);
    return real(task);
}

int on_submit_conversion(int (*real)(starpu_task*, unsigned), starpu_task* task, unsigned worker) {
    record_submission(task, false);
    return real(task, worker);
}

int on_push_task(int (*real)(Job*), Job* job) {
    if (const taskscope_task task = g_tasks[job->task].latest) taskscope_task_ready(task);
    return real(job);
}

void on_iteration_push(void (*real)(unsigned long), unsigned long iteration) {
    if (g_iterations.depth++ == 0) g_iterations.outermost = static_cast<std::int64_t>(iteration);
    real(iteration);
}

void on_iteration_pop(void (*real)()) {
    if (--g_iterations.depth == 0) g_iterations.outermost = kNoIteration;
    real();
}

}  // namespace

INTERPOSE(_starpu_job_create, on_job_create)
INTERPOSE(starpu_task_submit, on_task_submit)
INTERPOSE(_starpu_submit_job, on_submit_job)
INTERPOSE(_starpu_task_submit_nodeps, on_submit_without_dependencies)
INTERPOSE(_starpu_task_submit_conversion_task, on_submit_conversion)
INTERPOSE(_starpu_push_task, on_push_task)
INTERPOSE(starpu_iteration_push, on_iteration_push)
INTERPOSE(starpu_iteration_pop, on_iteration_pop)

}  // namespace taskscope::adapters::starpu
