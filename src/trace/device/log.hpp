// What CUPTI tells of a process, in any order. An importer fills it, whether it came live or through another tool.
#pragma once

#include <functional>

#include "trace/model/anomalies.hpp"
#include "trace/model/devices.hpp"

namespace taskscope::device {

// As taskscope_device_activity_kind, which says what each holds.
enum class ActivityKind : std::uint8_t {
    Call,
    Kernel,
    Copy,
    Memset,
    EventRecord,
    StreamWait,
    EventSync,
    StreamSync,
    ContextSync,
    BlockingStream,
    LegacyStream,
    GraphLaunch,
    GraphEdge,
    GraphClone
};

// A stream's number counts within its context.
struct StreamKey {
    std::uint32_t context = 0;
    std::uint32_t stream = 0;

    auto operator<=>(const StreamKey&) const = default;
};

struct Activity {
    ActivityKind kind = ActivityKind::Call;
    Direction direction = Direction::OnDevice;
    bool pageable = false;
    LabelId name;
    Interval interval;              // of calls and operations
    std::uint64_t correlation = 0;  // shared by a call and all that it caused; it grows from call to call
    ThreadId thread;
    std::uint32_t device = 0;
    StreamKey stream;
    std::uint64_t bytes = 0;
    std::uint64_t object = 0;  // an event's recording or a graph's node; 0 if unknown
    std::uint64_t other = 0;   // a second node, or a collective's group

    bool is_operation() const { return kind >= ActivityKind::Kernel && kind <= ActivityKind::Memset; }
};

using Log = BigVector<Activity>;

// Gives `visit` each activity of a screened log, and the outermost call that caused it, or null.
template <typename Visit>
void for_each_with_call(const Log& log, Visit visit) {
    const Activity* call = nullptr;
    for (const Activity& activity : log) {
        if (call != nullptr && call->correlation != activity.correlation) call = nullptr;
        if (call == nullptr && activity.kind == ActivityKind::Call && activity.correlation != 0) call = &activity;
        visit(activity, call);
    }
}

// Sets aside the times that the log itself contradicts, and puts it in the order of the calls.
void screen(Log& log, Anomalies& anomalies, const std::function<std::string(const Activity&)>& place_of);

}  // namespace taskscope::device
