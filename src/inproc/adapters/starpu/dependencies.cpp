// Dependencies that the program declares, and its waits.
#include <cstdlib>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/objects.hpp"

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

// The tags come after the call because it creates the jobs, which tells StarPU 1.3's adapter of new objects.
template <taskscope_edge Edge>
void on_declare(Call& call, starpu_task* task, unsigned count, starpu_task** others) {
    forget_if_new(task);
    for (unsigned i = 0; i < count; ++i) forget_if_new(others[i]);
    call.then([=] {
        for (unsigned i = 0; i < count; ++i) taskscope_tag_depends(kTaskObjects, tag_of(task), tag_of(others[i]), Edge);
    });
}

#if STARPU_MINOR_VERSION >= 4
// Its call to the form for arrays may be hidden. If that is seen, it only repeats these edges.
template <taskscope_edge Edge>
void on_declare_listed(Call& call, starpu_task* task, unsigned count) {
    auto* others = static_cast<starpu_task**>(std::malloc((count + 1) * sizeof(void*)));
    if (others == nullptr) return;
    forget_if_new(task);
    for (unsigned i = 0; i < count; ++i) forget_if_new(others[i] = call.argument<starpu_task*>(2 + i));
    call.then([=] {
        for (unsigned i = 0; i < count; ++i) taskscope_tag_depends(kTaskObjects, tag_of(task), tag_of(others[i]), Edge);
        std::free(others);
    });
}
#endif

void on_end_dependency_release(Call& /*call*/, starpu_task* task) { taskscope_task_release(g_tasks[task].latest); }
void on_tag_remove(Call& /*call*/, starpu_tag_t tag) { taskscope_tag_forget(kUserTags, tag); }

void on_tag_notify(Call& /*call*/, starpu_tag_t tag) {
    taskscope_task_tag(taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL), kUserTags, tag);
}

void on_tag_wait(Call& call, unsigned count, const starpu_tag_t* tags) {
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    for (unsigned i = 0; i < count; ++i) taskscope_wait_for_tag(kUserTags, tags[i]);
}

}  // namespace

WRAP(starpu_task_declare_deps_array, on_declare<TASKSCOPE_EDGE_START>)
WRAP(starpu_task_declare_end_deps_array, on_declare<TASKSCOPE_EDGE_END>)
#if STARPU_MINOR_VERSION >= 4
WRAP(starpu_task_declare_deps, on_declare_listed<TASKSCOPE_EDGE_START>)
WRAP(starpu_task_declare_end_deps, on_declare_listed<TASKSCOPE_EDGE_END>)
#endif
WRAP(starpu_task_end_dep_release, on_end_dependency_release)
WRAP(starpu_tag_remove, on_tag_remove)
WRAP(starpu_tag_notify_from_apps, on_tag_notify)
WRAP(starpu_tag_wait_array, on_tag_wait)
WRAP(starpu_task_wait_for_all, on_wait<TASKSCOPE_WAIT_ALL>)
WRAP(starpu_task_wait_for_no_ready, on_wait<TASKSCOPE_WAIT_ALL>)
WRAP(starpu_task_wait_for_all_in_ctx, on_wait<TASKSCOPE_WAIT_ALL>)
WRAP(starpu_task_wait_for_n_submitted, on_wait<TASKSCOPE_WAIT_THROTTLE>)

}  // namespace taskscope::adapters::starpu
