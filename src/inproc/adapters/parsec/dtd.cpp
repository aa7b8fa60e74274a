// DTD's tasks are inserted with their data, so their edges follow from their accesses, as in StarPU.
#include <atomic>
#include <cstdlib>

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/parsec/objects.hpp"
#include "inproc/adapters/parsec/streams.hpp"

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

void on_create(Call& call) {
    call.then([](Word task) {
        TaskState& state = g_tasks[reinterpret_cast<const Task*>(task)];
        state = {.flows = state.flows};
        if (state.flows != nullptr) state.flows->count = 0;
    });
}

void add_flow(TaskState& state, const void* tile, taskscope_access mode) {
    const std::size_t count = state.flows != nullptr ? state.flows->count : 0;
    auto* grown = static_cast<Flows*>(std::realloc(state.flows, sizeof(Flows) + (count + 1) * sizeof(Flows::Flow)));
    if (grown == nullptr) return;
    grown->list[count] = {tile, mode};
    grown->count = count + 1;
    state.flows = grown;
}

void on_parameter(Call& /*call*/, Task* task, void* tile, int operation, int* /*flow*/, void** value, void* parameter) {
    const int kind = operation >> kOperationShift & 0xF;
    if (tile != nullptr && kind >= kInput && kind <= kLastDataOperation) {
        TaskState& state = g_tasks[task];
        const taskscope_access ordered = kind == kInput ? TASKSCOPE_ACCESS_READ : TASKSCOPE_ACCESS_WRITE;
        add_flow(state, tile, (operation & kDontTrack) != 0 ? TASKSCOPE_ACCESS_UNORDERED : ordered);
        state.is_flush = value == nullptr && parameter == nullptr;
    }
}

// The last step of inserting a task that will run on this rank. Until then it cannot start.
void on_inserted(Call& /*call*/, int /*satisfied*/, Task* task) {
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
}

void on_release(Call& call) {
    if (crosses_ranks(call)) note_several_ranks();
}

}  // namespace

WRAP(parsec_dtd_create_and_initialize_task, on_create)
WRAP(parsec_dtd_set_params_of_task, on_parameter)
WRAP(parsec_dtd_schedule_task_if_ready, on_inserted)
WRAP(parsec_insert_dtd_task, on_runtime_work)
WRAP(dtd_release_dep_fct, on_release)

}  // namespace taskscope::adapters::parsec
