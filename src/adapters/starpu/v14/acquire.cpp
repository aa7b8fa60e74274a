// StarPU 1.4: the program's own accesses to data, as a probe that waits for earlier tasks and a control task that
// holds later ones back.
//
// These functions call each other, and the library's linking decides whether we see the inner calls. So all are hooked,
// and the first that a call passes through records it.
#include <cstdlib>

#include "adapters/common/interpose.hpp"
#include "adapters/common/spin_lock.hpp"
#include "adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

struct Holder {
    taskscope_task task;
    Holder* next;
};

namespace {

using Handle = starpu_data_handle_t;
using Callback = void (*)(void*);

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
class Layer {
public:
    Layer(Family family, Handle handle, int depth)
        : outer_(t_current), is_first_(!outer_.wraps(family, handle, depth)) {
        t_current = {family, handle, depth};
    }
    Layer(const Layer&) = delete;
    Layer& operator=(const Layer&) = delete;
    ~Layer() { t_current = outer_; }

    bool is_first() const { return is_first_; }

private:
    struct Place {
        Family family;
        Handle handle;
        int depth;

        bool wraps(Family inner, Handle of, int at) const { return family == inner && handle == of && depth > at; }
    };

    static inline thread_local Place t_current;
    Place outer_;
    bool is_first_;
};

int acquire(Handle handle, unsigned mode, int depth, auto real) {
    const Layer layer(Family::Acquire, handle, depth);
    if (!layer.is_first()) return real();
    begin_wait_for(handle);
    taskscope_wait_for_task(record_acquire(handle, mode, true));
    const int result = real();
    taskscope_wait_end();
    return result;
}

int on_acquire(int (*real)(Handle, unsigned), Handle handle, unsigned mode) {
    return acquire(handle, mode, 1, [&] { return real(handle, mode); });
}

int on_acquire_on_node(int (*real)(Handle, int, unsigned), Handle handle, int node, unsigned mode) {
    return acquire(handle, mode, 0, [&] { return real(handle, node, mode); });
}

int on_try(int (*real)(Handle, int, unsigned), Handle handle, int node, unsigned mode) {
    const int result = real(handle, node, mode);
    if (result == 0) add_holder(handle, 0);
    return result;
}

int acquire_later(Handle handle, unsigned mode, bool ordered, int depth, auto real) {
    const Layer layer(Family::AcquireLater, handle, depth);
    if (layer.is_first()) record_acquire(handle, mode, ordered);
    return real();
}

int on_later(int (*real)(Handle, unsigned, Callback, void*), Handle handle, unsigned mode, Callback callback,
             void* data) {
    return acquire_later(handle, mode, true, 3, [&] { return real(handle, mode, callback, data); });
}

int on_later_if(int (*real)(Handle, unsigned, Callback, void*, int), Handle handle, unsigned mode, Callback callback,
                void* data, int ordered) {
    return acquire_later(handle, mode, ordered != 0, 3, [&] { return real(handle, mode, callback, data, ordered); });
}

int on_later_on_node(int (*real)(Handle, int, unsigned, Callback, void*), Handle handle, int node, unsigned mode,
                     Callback callback, void* data) {
    return acquire_later(handle, mode, true, 2, [&] { return real(handle, node, mode, callback, data); });
}

int on_later_on_node_if(int (*real)(Handle, int, unsigned, Callback, void*, int), Handle handle, int node,
                        unsigned mode, Callback callback, void* data, int ordered) {
    return acquire_later(handle, mode, ordered != 0, 1,
                         [&] { return real(handle, node, mode, callback, data, ordered); });
}

int on_later_innermost(int (*real)(Handle, int, unsigned, void*, Callback, void*, int, int, long*, long*, int),
                       Handle handle, int node, unsigned mode, void* acquired, Callback callback, void* data,
                       int ordered, int quick, long* first_job, long* second_job, int priority) {
    return acquire_later(handle, mode, ordered != 0, 0, [&] {
        return real(handle, node, mode, acquired, callback, data, ordered, quick, first_job, second_job, priority);
    });
}

// Giving up only the right to write lets readers go, so it ends the control task too.
void release(Handle handle, unsigned kept_mode, int depth, auto real) {
    const Layer layer(Family::Release, handle, depth);
    if (layer.is_first() && (kept_mode & STARPU_W) == 0) {
        if (const taskscope_task holder = take_holder(handle, kept_mode != STARPU_NONE)) taskscope_task_release(holder);
    }
    real();
}

void on_release(void (*real)(Handle), Handle handle) {
    release(handle, STARPU_NONE, 2, [&] { real(handle); });
}

void on_release_to(void (*real)(Handle, unsigned), Handle handle, unsigned mode) {
    release(handle, mode, 1, [&] { real(handle, mode); });
}

void on_release_on_node(void (*real)(Handle, int), Handle handle, int node) {
    release(handle, STARPU_NONE, 1, [&] { real(handle, node); });
}

void on_release_to_on_node(void (*real)(Handle, unsigned, int), Handle handle, unsigned mode, int node) {
    release(handle, mode, 0, [&] { real(handle, mode, node); });
}

}  // namespace

INTERPOSE(starpu_data_acquire, on_acquire)
INTERPOSE(starpu_data_acquire_on_node, on_acquire_on_node)
INTERPOSE(starpu_data_acquire_on_node_try, on_try)
INTERPOSE(starpu_data_acquire_cb, on_later)
INTERPOSE(starpu_data_acquire_cb_sequential_consistency, on_later_if)
INTERPOSE(starpu_data_acquire_on_node_cb, on_later_on_node)
INTERPOSE(starpu_data_acquire_on_node_cb_sequential_consistency, on_later_on_node_if)
INTERPOSE(starpu_data_acquire_on_node_cb_sequential_consistency_sync_jobids, on_later_innermost)
INTERPOSE(starpu_data_release, on_release)
INTERPOSE(starpu_data_release_to, on_release_to)
INTERPOSE(starpu_data_release_on_node, on_release_on_node)
INTERPOSE(starpu_data_release_to_on_node, on_release_to_on_node)

}  // namespace taskscope::adapters::starpu
