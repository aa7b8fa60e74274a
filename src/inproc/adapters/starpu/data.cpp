// Data handles: their identity, and accesses to them.
#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

taskscope_access ordered_access(unsigned mode) {
    if ((mode & STARPU_REDUX) != 0) return TASKSCOPE_ACCESS_REDUCE;
    if ((mode & STARPU_W) == 0) return TASKSCOPE_ACCESS_READ;
    if ((mode & STARPU_COMMUTE) != 0) return TASKSCOPE_ACCESS_COMMUTE;
    return (mode & STARPU_R) != 0 ? TASKSCOPE_ACCESS_UPDATE : TASKSCOPE_ACCESS_OVERWRITE;
}

taskscope_access unordered_access(unsigned mode) {
    switch (ordered_access(mode)) {
        case TASKSCOPE_ACCESS_READ: return TASKSCOPE_ACCESS_UNORDERED_READ;
        case TASKSCOPE_ACCESS_OVERWRITE: return TASKSCOPE_ACCESS_UNORDERED_OVERWRITE;
        default: return TASKSCOPE_ACCESS_UNORDERED_UPDATE;
    }
}

std::uint64_t number_of(starpu_data_handle_t handle) {
    static std::atomic<std::uint64_t> last_number;
    const std::atomic_ref number(g_data[handle].number);
    std::uint64_t known = number.load(std::memory_order_relaxed);
    if (known == 0) number.compare_exchange_strong(known, ++last_number);
    return number.load(std::memory_order_relaxed);
}

void begin_wait_for(starpu_data_handle_t handle) {
    taskscope_wait_begin(TASKSCOPE_WAIT_TASKS);
    taskscope_wait_for_tag(kReductions, number_of(handle));
}

void record_access(starpu_data_handle_t handle, taskscope_access mode) {
    DataState& data = g_data[handle];
    taskscope_task_access(number_of(handle), mode);
    if (mode == TASKSCOPE_ACCESS_REDUCE) data.ever_reduced = true;
    if (data.size_recorded) return;
    data.size_recorded = true;
    if (has_size(handle)) taskscope_data_size(data.number, g_starpu.data_size(handle));
}

}  // namespace taskscope::adapters::starpu
