// StarPU 1.4: the program's own accesses to data, as a probe that waits for earlier tasks and a control task that
// holds later ones back.
//
// These functions call each other, and the library's linking decides whether we see the inner calls. So all are hooked,
// and the first that a call passes through records it.
#include <cstdlib>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/common/spin_lock.hpp"
#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

struct Holder {
    taskscope_task task;
    Holder* next;
};

namespace {

using Handle = starpu_data_handle_t;

SpinLock g_holders_lock;

// An access that is not ordered is granted at once, so it is likely to be released first.
void add_holder(Handle handle, taskscope_task task) {
    auto* holder = static_cast<Holder*>(std::malloc(sizeof(Holder)));
    if (holder == nullptr) return taskscope_task_release(task);
    DataState& data = g_data[handle];
    const SpinLock::Guard guard(g_holders_lock);
    const bool at_front = task == 0 || data.first_holder == nullptr;
    *holder = {task, at_front ? data.first_holder : nullptr};
    (at_front ? data.first_holder : data.last_holder->next) = holder;
    if (holder->next == nullptr) data.last_holder = holder;
}

taskscope_task take_holder(Handle handle, bool keeps_reading) {
    DataState& data = g_data[handle];
    const SpinLock::Guard guard(g_holders_lock);
    Holder* holder = data.first_holder;
    if (holder == nullptr) return 0;
    const taskscope_task task = std::exchange(holder->task, 0);
    if (keeps_reading) return task;
    data.first_holder = holder->next;
    std::free(holder);
    return task;
}

// Returns the probe.
taskscope_task record_acquire(Handle handle, unsigned mode, bool ordered) {
    if (!ordered || g_starpu.data_is_ordered(handle) == 0) {
        add_holder(handle, 0);
        return 0;
    }
    const taskscope_task probe = taskscope_task_submit(0, TASKSCOPE_TASK_PROBE);
    record_access(handle, ordered_access(mode));
    const taskscope_task holder = taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL | TASKSCOPE_SUBMIT_DETACHED);
    record_access(handle, ordered_access(mode));
    add_holder(handle, holder);
    return probe;
}

enum class Family : std::uint8_t { None, Acquire, AcquireLater, Release };

// One hook's place in a chain of wrappers. Depth 0 is the innermost function, which may run the program's callbacks.
struct Layer {
    Family family;
    int depth;
    Handle handle;
};

thread_local Layer t_layer;

// Whether no outer layer has recorded the call. If none has, and it `waits`, the wait ends with the call.
bool enter_layer(Call& call, const Layer& layer, bool waits = false) {
    const Layer outer = std::exchange(t_layer, layer);
    const bool first = outer.family != layer.family || outer.handle != layer.handle || outer.depth <= layer.depth;
    call.then([=] {
        if (first && waits) taskscope_wait_end();
        t_layer = outer;
    });
    return first;
}

// Those below take the places of their arguments; the handle is always the first.
constexpr unsigned kAbsent = 0;

template <int Depth, unsigned Mode>
void on_acquire(Call& call, Handle handle) {
    if (!enter_layer(call, {Family::Acquire, Depth, handle}, true)) return;
    begin_wait_for(handle);
    taskscope_wait_for_task(record_acquire(handle, call.argument<unsigned>(Mode), true));
}

void on_try(Call& call, Handle handle) {
    call.then([=](Word result) {
        if (as_int(result) == 0) add_holder(handle, 0);
    });
}

template <int Depth, unsigned Mode, unsigned Ordered>
void on_acquire_later(Call& call, Handle handle) {
    if (enter_layer(call, {Family::AcquireLater, Depth, handle}))
        record_acquire(handle, call.argument<unsigned>(Mode), Ordered == kAbsent || call.argument<int>(Ordered) != 0);
}

// Giving up only the right to write lets readers go, so it ends the control task too.
template <int Depth, unsigned KeptMode>
void on_release(Call& call, Handle handle) {
    const unsigned kept = KeptMode == kAbsent ? unsigned{STARPU_NONE} : call.argument<unsigned>(KeptMode);
    if (!enter_layer(call, {Family::Release, Depth, handle}) || (kept & STARPU_W) != 0) return;
    if (const taskscope_task holder = take_holder(handle, kept != STARPU_NONE)) taskscope_task_release(holder);
}

}  // namespace

WRAP(starpu_data_acquire, on_acquire<1, 1>)
WRAP(starpu_data_acquire_on_node, on_acquire<0, 2>)
WRAP(starpu_data_acquire_on_node_try, on_try)
WRAP(starpu_data_acquire_cb, on_acquire_later<3, 1, kAbsent>)
WRAP(starpu_data_acquire_cb_sequential_consistency, on_acquire_later<3, 1, 4>)
WRAP(starpu_data_acquire_on_node_cb, on_acquire_later<2, 2, kAbsent>)
WRAP(starpu_data_acquire_on_node_cb_sequential_consistency, on_acquire_later<1, 2, 5>)
WRAP(starpu_data_acquire_on_node_cb_sequential_consistency_sync_jobids, on_acquire_later<0, 2, 6>)
WRAP(starpu_data_release, on_release<2, kAbsent>)
WRAP(starpu_data_release_to, on_release<1, 1>)
WRAP(starpu_data_release_on_node, on_release<1, kAbsent>)
WRAP(starpu_data_release_to_on_node, on_release<0, 1>)

}  // namespace taskscope::adapters::starpu
