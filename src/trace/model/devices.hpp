// What a process had its GPUs do. Each stream is a worker, and each kernel, copy or memset a task on it; trace/device
// makes these. The tables here hold what tasks do not.
#pragma once

#include <string_view>

#include "trace/model/tasks.hpp"

namespace taskscope {

// The runtime of a process that has work on GPUs, and no other runtime.
inline constexpr std::string_view kDeviceRuntime = "CUDA";
// A ready operation that takes longer to start waits for something that the trace does not show.
inline constexpr Ns kLongestDeviceLatencyNs = 50'000;
// By this much, an operation may seem to end after something that waited for it.
inline constexpr Ns kDeviceClockErrorNs = 20'000;

enum class OperationKind : std::uint8_t { Kernel, Copy, Memset, Collective };
enum class Direction : std::uint8_t { OnDevice, ToDevice, ToHost };

enum class DeviceCallKind : std::uint8_t {
    Other,
    Launch,
    BlockingCopy,
    Synchronisation  // the program asked to wait
};

// A host thread's call into the GPU's runtime or driver.
struct DeviceCall {
    Interval interval;
    ThreadId thread;
    LabelId name;
    DeviceCallKind kind = DeviceCallKind::Other;
};

using DeviceCallId = Id<DeviceCall>;

struct DeviceOperation {
    TaskId task;
    ThreadId stream;
    DeviceCallId call;  // none if its launch is not in the trace
    OperationKind kind = OperationKind::Kernel;
    Direction direction = Direction::OnDevice;
    bool pageable = false;
    bool in_graph = false;
    std::uint64_t bytes = 0;
    std::uint64_t group = 0;  // of a collective's ranks; 0 if the trace does not tell
};

struct DeviceWait {
    ThreadId thread;
    std::uint32_t strand = 0;  // before it, counted from its thread's first
    DeviceCallId call;

    auto operator<=>(const DeviceWait&) const = default;
};

// Requests that a stream wait for an event.
struct StreamWaits {
    std::uint64_t count = 0;
    std::uint64_t understood = 0;  // the event's recording was found
    std::uint64_t joining = 0;     // between two streams that both have work
};

struct Devices {
    BigVector<DeviceOperation> operations;   // in order of launch, as their tasks are
    Column<DeviceCallId, DeviceCall> calls;  // by thread and time; those of one thread do not overlap
    BigVector<DeviceWait> waits;             // in order
    StreamWaits stream_waits;
    std::uint64_t inferred_edges = 0;  // from times alone

    bool used() const { return !operations.empty(); }
    // Null for a task of the host.
    const DeviceOperation* operation_of(TaskId task) const {
        const std::size_t index = used() && task ? task.value - operations.front().task.value : SIZE_MAX;
        return index < operations.size() ? &operations[index] : nullptr;
    }
    // The first call of the thread that ends after that time, or else one of a later thread.
    DeviceCallId first_call_after(ThreadId thread, Ns time_ns) const {
        return calls.ids().partition_point([&](DeviceCallId id) {
            return std::pair(calls[id].thread, calls[id].interval.end_ns) <= std::pair(thread, time_ns);
        });
    }
};

}  // namespace taskscope
