// Dependencies that the program declares, and its waits.
#include "adapters/common/interpose.hpp"
#include "adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {
namespace {

// Only task objects that take part in a declaration get a tag.
std::uint64_t tag_of(const starpu_task* task) {
    static std::atomic<std::uint64_t> last_tag;
    TaskState& state = g_tasks[task];
    if (state.tag == 0) {
        state.tag = ++last_tag;
        if (state.latest != 0) taskscope_task_tag(state.latest, kTaskObjects, state.tag);
    }
    return state.tag;
}

// The real call comes before the tags because it creates the jobs, which tells StarPU 1.3's adapter of new objects.
template <taskscope_edge Edge>
void on_declare(void (*real)(starpu_task*, unsigned, starpu_task**), starpu_task* task, unsigned count,
                starpu_task** others) {
    forget_if_new(task);
    for (unsigned i = 0; i < count; ++i) forget_if_new(others[i]);
    real(task, count, others);
    for (unsigned i = 0; i < count; ++i) taskscope_tag_depends(kTaskObjects, tag_of(task), tag_of(others[i]), Edge);
}

void on_end_dependency_release(void (*real)(starpu_task*), starpu_task* task) {
    taskscope_task_release(g_tasks[task].latest);
    real(task);
}

void on_tag_remove(void (*real)(starpu_tag_t), starpu_tag_t tag) {
    taskscope_tag_forget(kUserTags, tag);
    real(tag);
}

void on_tag_notify(void (*real)(starpu_tag_t), starpu_tag_t tag) {
    taskscope_task_tag(taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL), kUserTags, tag);
    real(tag);
}

int on_tag_wait(int (*real)(unsigned, starpu_tag_t*), unsigned count, starpu_tag_t* tags) {
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    for (unsigned i = 0; i < count; ++i) taskscope_wait_for_tag(kUserTags, tags[i]);
    const int result = real(count, tags);
    taskscope_wait_end();
    return result;
}

template <taskscope_wait Kind, typename... Arguments>
int on_wait(int (*real)(Arguments...), Arguments... arguments) {
    taskscope_wait_begin(Kind);
    const int result = real(arguments...);
    taskscope_wait_end();
    return result;
}

constexpr int (*kOnWaitForAll)(int (*)()) = on_wait<TASKSCOPE_WAIT_ALL>;
constexpr int (*kOnWaitForContext)(int (*)(unsigned), unsigned) = on_wait<TASKSCOPE_WAIT_ALL, unsigned>;
constexpr int (*kOnThrottle)(int (*)(unsigned), unsigned) = on_wait<TASKSCOPE_WAIT_THROTTLE, unsigned>;

}  // namespace

INTERPOSE(starpu_task_declare_deps_array, on_declare<TASKSCOPE_EDGE_START>)
INTERPOSE(starpu_task_declare_end_deps_array, on_declare<TASKSCOPE_EDGE_END>)
INTERPOSE(starpu_task_end_dep_release, on_end_dependency_release)
INTERPOSE(starpu_tag_remove, on_tag_remove)
INTERPOSE(starpu_tag_notify_from_apps, on_tag_notify)
INTERPOSE(starpu_tag_wait_array, on_tag_wait)
INTERPOSE(starpu_task_wait_for_all, kOnWaitForAll)
INTERPOSE(starpu_task_wait_for_no_ready, kOnWaitForAll)
INTERPOSE(starpu_task_wait_for_all_in_ctx, kOnWaitForContext)
INTERPOSE(starpu_task_wait_for_n_submitted, kOnThrottle)

}  // namespace taskscope::adapters::starpu
