// From one of CUPTI's activity records to ours. It calls nothing of CUPTI's.
#pragma once

#include <taskscope/devices.h>
#include <cstdint>
#include <optional>

#include "inproc/adapters/cuda/layouts.hpp"

namespace taskscope::adapters::cuda {

// From CUPTI's name for a function of the driver or the runtime, the one that programs use. 0 unless it submits work,
// waits for it, or can take long.
taskscope_name name_for_calls(const char* function);

// Nothing for a record of no use. `name_of` gives what name_for_calls did. A call's `other` is its result.
std::optional<taskscope_device_activity> decode(const void* record, taskscope_name (*name_of)(const CallRecord&));

inline taskscope_device_activity activity_of(taskscope_device_activity_kind kind) {
    taskscope_device_activity activity{};
    activity.size = sizeof activity;
    activity.kind = kind;
    return activity;
}

}  // namespace taskscope::adapters::cuda
