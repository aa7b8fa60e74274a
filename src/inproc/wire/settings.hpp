// The variables through which `taskscope run`, or a user without it, instructs the recorder.
#pragma once

namespace taskscope::wire {

inline constexpr const char* kOutputVariable = "TASKSCOPE_OUTPUT";
inline constexpr const char* kPausedVariable = "TASKSCOPE_PAUSED";
inline constexpr const char* kEveryCallVariable = "TASKSCOPE_EVERY_CALL";
inline constexpr const char* kToolsVariable = "TASKSCOPE_TOOLS";
inline constexpr const char* kCountersVariable = "TASKSCOPE_COUNTERS";
inline constexpr const char* kMonitorEventsVariable = "TASKSCOPE_MONITOR_EVENTS";
inline constexpr const char* kFilterVariable = "TASKSCOPE_FILTERED";

// What the recorder tries to load, and `doctor` too.
inline constexpr const char* kPapiLibraries[] = {"libpapi.so",     "libpapi.so.7.3", "libpapi.so.7.2", "libpapi.so.7.1",
                                                 "libpapi.so.7.0", "libpapi.so.7",   "libpapi.so.6.0", "libpapi.so.6",
                                                 "libpapi.so.5.7", "libpapi.so.5"};

}  // namespace taskscope::wire
