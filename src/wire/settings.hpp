// The variables through which `taskscope run`, or a user without it, instructs the recorder.
#pragma once

namespace taskscope::wire {

inline constexpr const char* kOutputVariable = "TASKSCOPE_OUTPUT";
inline constexpr const char* kPausedVariable = "TASKSCOPE_PAUSED";
inline constexpr const char* kToolsVariable = "TASKSCOPE_TOOLS";
inline constexpr const char* kCountersVariable = "TASKSCOPE_COUNTERS";
inline constexpr const char* kMonitorEventsVariable = "TASKSCOPE_MONITOR_EVENTS";
inline constexpr const char* kFilterVariable = "TASKSCOPE_FILTERED";

}  // namespace taskscope::wire
