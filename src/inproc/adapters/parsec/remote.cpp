#include "inproc/adapters/parsec/remote.hpp"

#include <taskscope/messages.h>
#include <algorithm>

#include "inproc/adapters/common/spin_lock.hpp"
#include "inproc/adapters/parsec/mpi.hpp"
#include "inproc/adapters/parsec/streams.hpp"

namespace taskscope::adapters::parsec {
namespace {

// How parsec_dep_t starts.
struct Dependency {
    const void* condition;
    const void* gathered_controls;
    std::uint8_t class_id;
    std::uint8_t index;
    std::uint8_t output;  // dependencies that share one share a message
};

// How parsec_dep_data_description_t starts.
struct Data {
    struct Shape {
        const void* arena;
        Word datatype;
        std::uint64_t count;
        std::int64_t displacement;
        Word at_destination[3];
    };

    const void* copy;  // null for a control
    Shape local;
    Shape remote;
};

// DTD releases a task's successors again whenever one is inserted late, and so on two threads at once.
SpinLock g_shipments_lock;

const Shipment* find_shipment(const TaskState& producer, std::int32_t output, int peer) {
    const std::span<const Shipment> all = producer.shipments.items();
    const auto found = std::find_if(all.rbegin(), all.rend(),
                                    [&](const Shipment& one) { return one.output == output && one.peer == peer; });
    return found != all.rend() ? &*found : nullptr;
}

}  // namespace

bool Release::leaves_this_rank() const { return crosses_ranks() && from() == own_rank(); }
bool Release::reaches_this_rank() const { return crosses_ranks() && to() == own_rank(); }
std::int32_t Release::output() const { return call_.argument<const Dependency*>(3)->output; }

std::uint64_t Release::bytes() const {
    constexpr std::uint64_t kPlausibleCount = std::uint64_t{1} << 40;
    const Data& data = *call_.argument<const Data*>(4);
    if (data.copy == nullptr || data.remote.count == 0) return 0;
    const auto each = data.remote.count < kPlausibleCount ? size_of_datatype(data.remote.datatype) : std::nullopt;
    static std::atomic<bool> warned;
    if (!each) warn_once(warned, "the size of some of PaRSEC's messages could not be read; they count as 0 bytes");
    return each.value_or(0) * data.remote.count;
}

void Release::send(TaskState& producer) const {
    {
        const SpinLock::Guard guard(g_shipments_lock);
        if (producer.recorded == 0 || find_shipment(producer, output(), to()) != nullptr) return;
        producer.shipments.add({output(), to(), 0});
    }
    const taskscope_envelope envelope{producer.key, output(), bytes(), rank_in_job(to())};
    const taskscope_task holder = taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL);
    taskscope_task_depends(holder, producer.recorded);
    taskscope_send(0, &envelope);
    taskscope_message_task(holder);
}

taskscope_task Release::receive(TaskState& producer, taskscope_task origin) const {
    const SpinLock::Guard guard(g_shipments_lock);
    if (const Shipment* known = find_shipment(producer, output(), from())) return known->holder;
    const taskscope_task holder = taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL | TASKSCOPE_SUBMIT_DETACHED);
    producer.shipments.add({output(), from(), holder});
    if (origin != 0) taskscope_task_submitted_with(holder, origin);
    // A task is released by a strand, so the thread steps out of the runtime for that moment.
    const bool steps_out = on_communication_thread();
    if (steps_out) taskscope_runtime_leave();
    const taskscope_envelope envelope{producer.key, output(), 0, rank_in_job(from())};
    taskscope_receive(0, &envelope);
    taskscope_message_task(holder);
    taskscope_task_release(holder);
    if (steps_out) taskscope_runtime_enter();
    return holder;
}

}  // namespace taskscope::adapters::parsec
