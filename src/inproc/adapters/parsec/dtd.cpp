// DTD's tasks are inserted with their data, so their edges within a rank follow from their accesses, as in StarPU.
#include <atomic>

#include "inproc/adapters/common/spin_lock.hpp"
#include "inproc/adapters/parsec/remote.hpp"

namespace taskscope::adapters::parsec {
namespace {

constexpr int kDontTrack = 1 << 17;
constexpr int kOperationShift = 20;
constexpr int kInput = 1;
constexpr int kLastDataOperation = 4;

// A flush ends a tile's life, and its address is then reused. What another rank writes arrives in a new copy.
AddressMap<std::uint64_t, 6> g_tile_numbers;

SpinLock g_inputs_lock;  // a message may come for a task that is being inserted

std::uint64_t number_of(const void* tile) {
    static std::atomic<std::uint64_t> last_number;
    const std::atomic_ref number(g_tile_numbers[tile]);
    std::uint64_t known = number.load(std::memory_order_relaxed);
    if (known == 0) number.compare_exchange_strong(known, ++last_number);
    return number.load(std::memory_order_relaxed);
}

// Every rank creates every task, in one order.
void on_create(Call& call, const Taskpool* taskpool) {
    TaskpoolState& pool = g_taskpools[taskpool];
    const std::uint64_t key = std::uint64_t{pool.id} << 32 | std::atomic_ref(pool.created_tasks)++;
    call.then([key, parent = pool.parent](Word task) {
        TaskState& state = g_tasks[reinterpret_cast<const Task*>(task)];
        state.renew();
        state.key = ~key;  // communicators of the program have small numbers too
        state.parent = parent;
    });
}

void on_parameter(Call& /*call*/, Task* task, void* tile, int operation, int* /*flow*/, void** value, void* parameter) {
    const int kind = operation >> kOperationShift & 0xF;
    if (tile != nullptr && kind >= kInput && kind <= kLastDataOperation) {
        TaskState& state = g_tasks[task];
        const taskscope_access ordered = kind == kInput ? TASKSCOPE_ACCESS_READ : TASKSCOPE_ACCESS_WRITE;
        state.flows.add({tile, (operation & kDontTrack) != 0 ? TASKSCOPE_ACCESS_UNORDERED : ordered});
        state.is_flush = value == nullptr && parameter == nullptr;
    }
}

// Insertions nest: DTD adds a first writer for a tile that has had none. A task of another rank may be freed before its
// insertion returns, so what it writes is copied here.
struct Insertion {
    static constexpr std::size_t kMaxWritten = 48;
    static inline thread_local const Task* t_last_local;

    explicit Insertion(const Task* inserted) : task(inserted), outer_local(std::exchange(t_last_local, nullptr)) {
        for (const auto& [tile, mode] : g_tasks[task].flows.items()) {
            if (mode == TASKSCOPE_ACCESS_WRITE && count < kMaxWritten) written[count++] = tile;
        }
        taskscope_runtime_enter();
    }

    void operator()() const {
        const bool is_local = std::exchange(t_last_local, outer_local) == task;
        for (const void* tile : std::span(written, is_local ? 0 : count)) g_tile_numbers[tile] = 0;
        taskscope_runtime_leave();
    }

    const Task* task;
    const Task* outer_local;
    std::size_t count = 0;
    const void* written[kMaxWritten] = {};
};

void on_insert(Call& call, const Task* task) { call.keep<Insertion>(task); }

// The last step of inserting a task that will run on this rank. Until then it cannot start.
void on_inserted(Call& /*call*/, int /*satisfied*/, Task* task) {
    TaskState& state = g_tasks[task];
    Insertion::t_last_local = task;
    state.pending = true;
    const taskscope_task recorded =
        state.is_flush ? taskscope_task_submit(taskscope_intern("parsec_dtd_data_flush"), TASKSCOPE_TASK_EXPLICIT)
                       : Description(task).submit();
    for (const auto& [tile, mode] : state.flows.items()) {
        taskscope_task_access(number_of(tile), mode);
        if (state.is_flush) g_tile_numbers[tile] = 0;
    }
    const SpinLock::Guard guard(g_inputs_lock);
    state.recorded = recorded;
    for (const taskscope_task input : state.early_inputs.items()) taskscope_task_depends(recorded, input);
}

void on_release(Call& call, Stream* /*stream*/, const Task* successor, const Task* task) {
    const Release release(call);
    if (release.leaves_this_rank()) release.send(g_tasks[task]);
    if (!release.reaches_this_rank()) return;
    TaskState& consumer = g_tasks[successor];
    const SpinLock::Guard guard(g_inputs_lock);
    const taskscope_task input = release.receive(g_tasks[task], consumer.recorded);
    consumer.recorded != 0 ? taskscope_task_depends(consumer.recorded, input) : consumer.early_inputs.add(input);
}

}  // namespace

WRAP(parsec_dtd_create_and_initialize_task, on_create)
WRAP(parsec_dtd_set_params_of_task, on_parameter)
WRAP(parsec_dtd_schedule_task_if_ready, on_inserted)
WRAP(parsec_insert_dtd_task, on_insert)
WRAP(parsec_insert_dtd_flush_task, on_insert)
WRAP(dtd_release_dep_fct, on_release)

}  // namespace taskscope::adapters::parsec
