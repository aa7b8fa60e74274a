// What had to come before what, on the devices and between them and the host. docs/gpu.md states the rules.
#pragma once

#include "trace/device/log.hpp"
#include "trace/model/process.hpp"

namespace taskscope::device {

using OperationId = Id<struct OperationTag>;
using Operations = std::vector<OperationId>;

// A stream, or a further row of one in which the branches of a graph overlap.
struct Lane {
    StreamKey stream;
    std::uint32_t device = 0;
    std::uint32_t row = 0;
    Operations operations;  // by time
};

struct Operation {
    const Activity* activity = nullptr;
    std::uint32_t lane = 0;
    const Activity* call = nullptr;
    bool in_graph = false;
    Operations predecessors;

    const Interval& interval() const { return activity->interval; }
};

struct HostWait {
    Interval interval;
    Operations awaited;
};

// A call waits, launches and waits again, in this order; most do at most one of these.
struct HostCall {
    const Activity* activity = nullptr;
    DeviceCallKind kind = DeviceCallKind::Other;
    HostWait before;
    IdRange<OperationId> launched;
    HostWait after;

    bool matters() const { return !launched.empty() || !before.awaited.empty(); }
};

// It refers to the log.
struct Schedule {
    Column<OperationId, Operation> operations;  // in order of launch
    std::vector<Lane> lanes;                    // by device and stream
    BigVector<HostCall> calls;                  // in their order
    StreamWaits stream_waits;
    std::uint64_t untold_waits = 0;  // calls that make a stream wait, where the trace has no record of any
    std::uint64_t inferred_edges = 0;
};

// Only the operations and their lanes. The log must have been screened.
Schedule place_operations(const Log& log);
// Adds the rest.
void order_operations(const Log& log, const Column<LabelId, Label>& labels, Schedule& schedule);

}  // namespace taskscope::device
