// The process's PAPI events, and each thread's running count of them. Monitors and `run --counters` share these, since
// PAPI lets a thread count only one set at a time.
#pragma once

#include <taskscope/monitor.h>
#include <array>
#include <string_view>

namespace taskscope::recorder {

inline constexpr std::size_t kMaxProcessEvents = 32;

struct EventList {
    std::uint32_t count;
    std::uint8_t events[TASKSCOPE_MAX_EVENTS];
};

// Adds the events between the commas of `names` to the process's. Returns 0 or -E2BIG.
int parse_events(const char* names, EventList& list);
const char* event_name(std::size_t event);
// "PAPI_" may be left out of either.
bool same_event(std::string_view a, std::string_view b);

// The calling thread's counts since some time, or TASKSCOPE_UNAVAILABLE.
using EventCounts = std::array<std::int64_t, TASKSCOPE_MAX_EVENTS>;
void read_events(const EventList& list, EventCounts& counts);

// For `run --counters`. The first keeps a copy of the list, which may be null, and is false if it names no event.
bool name_task_events(const char* names);
// Records what this thread has counted since the previous call as this task's; 0 discards it.
void record_task_events(taskscope_task task);

void disable_events_after_fork();

}  // namespace taskscope::recorder
