// DTD's tasks are inserted with their data, so their edges follow from their accesses, as in StarPU.
#include <atomic>
#include <cstdlib>

#include "adapters/common/interpose.hpp"
#include "adapters/parsec/objects.hpp"
#include "adapters/parsec/streams.hpp"

namespace taskscope::adapters::parsec {

struct Flows {
    struct Flow {
        const void* tile;
        taskscope_access mode;
    };

    std::size_t count;
    Flow list[];
};

namespace {

constexpr int kDontTrack = 1 << 17;
constexpr int kOperationShift = 20;
constexpr int kInput = 1;
constexpr int kLastDataOperation = 4;

// A flush ends a tile's life, and its address is then reused.
AddressMap<std::uint64_t, 6> g_tile_numbers;

std::uint64_t number_of(const void* tile) {
    static std::atomic<std::uint64_t> last_number;
    const std::atomic_ref number(g_tile_numbers[tile]);
    std::uint64_t known = number.load(std::memory_order_relaxed);
    if (known == 0) number.compare_exchange_strong(known, ++last_number);
    return number.load(std::memory_order_relaxed);
}

Task* on_create(Task* (*real)(void*, void*, int), void* taskpool, void* task_class, int rank) {
    Task* task = real(taskpool, task_class, rank);
    TaskState& state = g_tasks[task];
    state = {.flows = state.flows};
    if (state.flows != nullptr) state.flows->count = 0;
    return task;
}

void add_flow(TaskState& state, const void* tile, taskscope_access mode) {
    const std::size_t count = state.flows != nullptr ? state.flows->count : 0;
    auto* grown = static_cast<Flows*>(std::realloc(state.flows, sizeof(Flows) + (count + 1) * sizeof(Flows::Flow)));
    if (grown == nullptr) return;
    grown->list[count] = {tile, mode};
    grown->count = count + 1;
    state.flows = grown;
}

void on_parameter(void (*real)(Task*, void*, int, int*, void**, void*, int), Task* task, void* tile, int operation,
                  int* flow, void** value, void* parameter, int size) {
    const int kind = operation >> kOperationShift & 0xF;
    if (tile != nullptr && kind >= kInput && kind <= kLastDataOperation) {
        TaskState& state = g_tasks[task];
        const taskscope_access ordered = kind == kInput ? TASKSCOPE_ACCESS_READ : TASKSCOPE_ACCESS_WRITE;
        add_flow(state, tile, (operation & kDontTrack) != 0 ? TASKSCOPE_ACCESS_UNORDERED : ordered);
        state.is_flush = value == nullptr && parameter == nullptr;
    }
    real(task, tile, operation, flow, value, parameter, size);
}

// The last step of inserting a task that will run on this rank. Until then it cannot start.
int on_inserted(int (*real)(int, Task*, void*, int*), int satisfied, Task* task, void* taskpool, int* process) {
    TaskState& state = g_tasks[task];
    state.pending = true;
    state.recorded = state.is_flush
                         ? taskscope_task_submit(taskscope_intern("parsec_dtd_data_flush"), TASKSCOPE_TASK_EXPLICIT)
                         : Description(task).submit();
    for (std::size_t i = 0; state.flows != nullptr && i < state.flows->count; ++i) {
        const auto [tile, mode] = state.flows->list[i];
        taskscope_task_access(number_of(tile), mode);
        if (state.is_flush) g_tile_numbers[tile] = 0;
    }
    return real(satisfied, task, taskpool, process);
}

void on_insert(void (*real)(Task*), Task* task) {
    taskscope_runtime_enter();
    real(task);
    taskscope_runtime_leave();
}

int on_release(int (*real)(Stream*, Task*, Task*, void*, void*, int, int, int, void*, void*, void*), Stream* stream,
               Task* successor, Task* task, void* dependency, void* data, int from_rank, int to_rank, int process,
               void* repository, void* key, void* argument) {
    if (from_rank != to_rank) note_several_ranks();
    return real(stream, successor, task, dependency, data, from_rank, to_rank, process, repository, key, argument);
}

}  // namespace

INTERPOSE(parsec_dtd_create_and_initialize_task, on_create)
INTERPOSE(parsec_dtd_set_params_of_task, on_parameter)
INTERPOSE(parsec_dtd_schedule_task_if_ready, on_inserted)
INTERPOSE(parsec_insert_dtd_task, on_insert)
INTERPOSE(dtd_release_dep_fct, on_release)

}  // namespace taskscope::adapters::parsec
