// StarPU 1.3: new handles, the program's own accesses to data, and reductions.
#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/v13/reduction.hpp"

namespace taskscope::adapters::starpu {

// A handle without a size is marked when it is created.
bool has_size(starpu_data_handle_t /*handle*/) { return true; }

namespace {

void on_handle_init(Call& /*call*/, starpu_data_handle_t handle, const starpu_data_interface_ops* interface) {
    const bool never_ask_size = interface->get_size == nullptr;
    g_data[handle] = {0, never_ask_size};
}

// `before` waits for earlier accesses. For an acquire, `after` is another task, submitted when the data is released.
void on_order_access(Call& /*call*/, starpu_task* before, starpu_task* after, void* /*slot*/,
                     starpu_data_handle_t handle, unsigned mode) {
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
}

void on_end_reduction(Call& call, starpu_data_handle_t handle) {
    call.then([outer = std::exchange(t_reducing, handle)] { t_reducing = outer; });
}

void on_wait_for_data(Call& call, starpu_data_handle_t handle) {
    begin_wait_for(handle);
    call.then([] { taskscope_wait_end(); });
}

}  // namespace

WRAP(_starpu_data_handle_init, on_handle_init)
WRAP(_starpu_detect_implicit_data_deps_with_handle, on_order_access)
WRAP(_starpu_data_end_reduction_mode, on_end_reduction)
WRAP(starpu_data_acquire_on_node, on_wait_for_data)
WRAP(starpu_data_unregister, on_wait_for_data)
WRAP(starpu_data_unregister_no_coherency, on_wait_for_data)
WRAP(starpu_data_unpartition, on_wait<TASKSCOPE_WAIT_TASKS>)

}  // namespace taskscope::adapters::starpu
