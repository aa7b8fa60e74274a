// Every nanosecond of a GPU under one cause. It is busy while any of its streams is. docs/gpu.md states the rules.
#pragma once

#include "engine/analysis/cause.hpp"
#include "engine/graph/strand_graph.hpp"

namespace taskscope {

struct DeviceStretch {
    Interval interval;
    Cause cause = Cause::Executing;
    bool idle = false;
    ThreadId host;  // that was to launch the next operation, if the device is idle for want of that
};

struct DeviceTime {
    std::uint32_t device = 0;
    PerCause<Ns> total;
    PerCause<Ns> idle;                   // the part of it in which no stream was busy
    BigVector<DeviceStretch> stretches;  // they tile the run
};

constexpr Cause cause_of(OperationKind kind) {
    return kind == OperationKind::Copy         ? Cause::Transfer
           : kind == OperationKind::Collective ? Cause::Communication
                                               : Cause::Executing;
}

inline Interval interval_of(const Process& process, const DeviceOperation& operation) {
    return {process.begin_ns(operation.task), process.end_ns(operation.task)};
}

inline std::uint32_t device_of(const Process& process, const DeviceOperation& operation) {
    return process.threads[operation.stream].worker.value().device.value();
}

// Without the graph, idle time is Unknown.
std::vector<DeviceTime> account_for_devices(const Process& process, const StrandGraph* graph);

}  // namespace taskscope
