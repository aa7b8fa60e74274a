// StarPU 1.3: new handles, the program's own accesses to data, and reductions.
#include "adapters/common/interpose.hpp"
#include "adapters/starpu/v13/reduction.hpp"

namespace taskscope::adapters::starpu {

// A handle without a size is marked when it is created.
bool has_size(starpu_data_handle_t /*handle*/) { return true; }

namespace {

int on_handle_init(int (*real)(starpu_data_handle_t, starpu_data_interface_ops*, unsigned), starpu_data_handle_t handle,
                   starpu_data_interface_ops* interface, unsigned node) {
    const bool never_ask_size = interface->get_size == nullptr;
    g_data[handle] = {0, never_ask_size};
    return real(handle, interface, node);
}

// `before` waits for earlier accesses. For an acquire, `after` is another task, submitted when the data is released.
starpu_task* on_order_access(starpu_task* (*real)(starpu_task*, starpu_task*, void*, starpu_data_handle_t, unsigned,
                                                  unsigned),
                             starpu_task* before, starpu_task* after, void* slot, starpu_data_handle_t handle,
                             unsigned mode, unsigned ordered) {
    if (before->cl == nullptr) {
        TaskState& waiter = g_tasks[before];
        waiter.latest = taskscope_task_submit(0, TASKSCOPE_TASK_PROBE);
        waiter.role = Role::AlreadyRecorded;
        record_access(handle, ordered_access(mode));
        if (after != before) {
            TaskState& holder = g_tasks[after];
            holder.latest = taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL | TASKSCOPE_SUBMIT_DETACHED);
            holder.role = Role::ReleasesData;
            record_access(handle, ordered_access(mode));
        }
    }
    return real(before, after, slot, handle, mode, ordered);
}

void on_end_reduction(void (*real)(starpu_data_handle_t), starpu_data_handle_t handle) {
    starpu_data_handle_t outer = std::exchange(t_reducing, handle);
    real(handle);
    t_reducing = outer;
}

int on_acquire(int (*real)(starpu_data_handle_t, int, unsigned), starpu_data_handle_t handle, int node, unsigned mode) {
    begin_wait_for(handle);
    const int result = real(handle, node, mode);
    taskscope_wait_end();
    return result;
}

void on_unregister(void (*real)(starpu_data_handle_t), starpu_data_handle_t handle) {
    begin_wait_for(handle);
    real(handle);
    taskscope_wait_end();
}

void on_unpartition(void (*real)(starpu_data_handle_t, unsigned), starpu_data_handle_t handle, unsigned node) {
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    real(handle, node);
    taskscope_wait_end();
}

}  // namespace

INTERPOSE(_starpu_data_handle_init, on_handle_init)
INTERPOSE(_starpu_detect_implicit_data_deps_with_handle, on_order_access)
INTERPOSE(_starpu_data_end_reduction_mode, on_end_reduction)
INTERPOSE(starpu_data_acquire_on_node, on_acquire)
INTERPOSE(starpu_data_unregister, on_unregister)
INTERPOSE(starpu_data_unregister_no_coherency, on_unregister)
INTERPOSE(starpu_data_unpartition, on_unpartition)

}  // namespace taskscope::adapters::starpu
