// From one of CUPTI's activity records to ours. It calls nothing of CUPTI's.
#pragma once

#include <taskscope/devices.h>
#include <cstdint>
#include <optional>

namespace taskscope::adapters::cuda {

// Whether a function of the driver submits work, waits for it, or can take long.
bool is_worth_recording(const char* function);

// Nothing for a record of no use. `name_of_function` gives 0 for a function that is not worth recording.
std::optional<taskscope_device_activity> decode(const void* record, taskscope_name (*name_of_function)(std::uint32_t));

inline taskscope_device_activity activity_of(taskscope_device_activity_kind kind) {
    taskscope_device_activity activity{};
    activity.size = sizeof activity;
    activity.kind = kind;
    return activity;
}

}  // namespace taskscope::adapters::cuda
