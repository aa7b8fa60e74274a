// StarPU 1.4: where a handle's life starts and ends, and copies between memory nodes.
#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

bool has_size(starpu_data_handle_t handle) { return g_starpu.data_interface(handle)->get_size != nullptr; }

namespace {

using Handle = starpu_data_handle_t;

// Unless another thread has registered new data at that address meanwhile.
void forget(Handle handle, std::uint64_t number) {
    DataState& data = g_data[handle];
    if (std::atomic_ref(data.number).compare_exchange_strong(number, 0)) data.size_recorded = false;
}

void wait_for_accesses(Handle handle) {
    if (g_starpu.data_is_ordered(handle) == 0) return;
    const taskscope_task probe = taskscope_task_submit(0, TASKSCOPE_TASK_PROBE);
    taskscope_task_access(number_of(handle), TASKSCOPE_ACCESS_WRITE);
    taskscope_wait_for_task(probe);
}

void on_register(Call& call, Handle* handle) {
    call.then([=] { g_data[*handle] = {}; });
}

void on_unregister(Call& call, Handle handle) {
    const std::uint64_t number = number_of(handle);
    begin_wait_for(handle);
    wait_for_accesses(handle);
    call.then([=] {
        taskscope_wait_end();
        forget(handle, number);
    });
}

void on_unregister_later(Call& call, Handle handle) {
    call.then([=, number = number_of(handle)] { forget(handle, number); });
}

void on_clean_plan(Call& call, Handle /*root*/, unsigned count, Handle* children) {
    call.then([=] {
        for (unsigned i = 0; i < count; ++i) forget(children[i], g_data[children[i]].number);
    });
}

void retire_children(Handle parent) {
    for (int i = g_starpu.child_count(parent); i-- > 0;) {
        const Handle child = g_starpu.child(parent, static_cast<unsigned>(i));
        retire_children(child);
        if (g_data[child].number != 0) wait_for_accesses(child);
        forget(child, g_data[child].number);
    }
}

void on_unpartition(Call& call, Handle handle) {
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    retire_children(handle);
}

// Data interfaces call it once they have issued a copy. Nothing that StarPU exports tells when that completes.
void on_copied(Call& /*call*/, unsigned from, unsigned to, std::size_t bytes) {
    if (from == to) return;
    static std::atomic<bool> explained;
    if (!explained.exchange(true)) {
        taskscope_warn(
            "StarPU 1.4 does not show how long a transfer takes, so each is an instant; their count, their bytes and "
            "the workers' waits for them are measured");
    }
    const auto id = reinterpret_cast<std::uintptr_t>(&bytes);
    taskscope_transfer_begin(id, 0, from, to, bytes);
    taskscope_transfer_end(id);
}

}  // namespace

WRAP(starpu_data_register, on_register)
WRAP(starpu_data_unregister, on_unregister)
WRAP(starpu_data_unregister_no_coherency, on_unregister)
WRAP(starpu_data_unregister_submit, on_unregister_later)
WRAP(starpu_data_partition_clean, on_clean_plan)
WRAP(starpu_data_unpartition, on_unpartition)
WRAP(starpu_interface_data_copy, on_copied)

}  // namespace taskscope::adapters::starpu
