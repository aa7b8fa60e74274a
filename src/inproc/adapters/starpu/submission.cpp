// What a task says of itself when it is submitted.
#include <execinfo.h>
#include <cstring>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

constexpr std::int64_t kNoIteration = -1;

struct Iterations {
    std::atomic<std::int64_t> outermost{kNoIteration};
    std::atomic<int> depth{0};
};

Iterations g_iterations;

bool is_blank(const char* text) { return text == nullptr || *text == '\0'; }

const void* function_of(const starpu_codelet& codelet) {
    for (const auto function : {codelet.cpu_funcs[0], codelet.cuda_funcs[0], codelet.opencl_funcs[0]}) {
        if (function != nullptr) return reinterpret_cast<const void*>(function);
    }
    return nullptr;
}

// The innermost return address outside StarPU and us. The call may have come through starpu_task_insert.
const void* find_submission_site() {
    constexpr int kMaxFrames = 16;
    void* frames[kMaxFrames];
    const int saved_errno = errno;
    const int count = backtrace(frames, kMaxFrames);
    errno = saved_errno;
    for (int i = 0; i < count; ++i) {
        const char* path = binding::path_around(frames[i]);
        if (path == nullptr) continue;
        const char* slash = std::strrchr(path, '/');
        const char* file = slash != nullptr ? slash + 1 : path;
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
    // StarPU 1.4's own examples and tools go by the task's name.
    if (is_blank(text) && STARPU_MINOR_VERSION >= 4) text = task.name;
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
        record_access(handle, ordered ? ordered_access(mode) : unordered_access(mode));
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

void on_iteration_push(Call& /*call*/, unsigned long iteration) {
    if (g_iterations.depth++ == 0) g_iterations.outermost = static_cast<std::int64_t>(iteration);
}

void on_iteration_pop(Call& /*call*/) {
    if (--g_iterations.depth == 0) g_iterations.outermost = kNoIteration;
}

}  // namespace

void record_submission(starpu_task* task, bool honours_order, starpu_data_handle_t reduced) {
    TaskState& state = g_tasks[task];
    const bool has_body = task->cl != nullptr && task->where != STARPU_NOWHERE &&
                          (task->where != -1 || task->cl->where != STARPU_NOWHERE);
    state.submitted = true;
    state.started = false;
    state.latest = has_body ? taskscope_task_submit(kernel_of(*task), TASKSCOPE_TASK_EXPLICIT)
                            : taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL);
    if (task->cl != nullptr) record_buffers(task, honours_order && reduced == nullptr);
    if (has_body) record_attributes(*task);
    if (reduced != nullptr) {
        record_access(reduced, TASKSCOPE_ACCESS_COMBINE);
        taskscope_task_tag(state.latest, kReductions, number_of(reduced));
    }
    if (task->use_tag != 0) taskscope_task_tag(state.latest, kUserTags, task->tag_id);
    if (state.tag != 0) taskscope_task_tag(state.latest, kTaskObjects, state.tag);
    watch_prologues(*task);
    if (!has_body) watch_callbacks(*task);
}

WRAP(starpu_iteration_push, on_iteration_push)
WRAP(starpu_iteration_pop, on_iteration_pop)

}  // namespace taskscope::adapters::starpu
