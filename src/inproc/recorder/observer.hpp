// Follows each thread's tasks, waits and regions inside the process, for live figures, tools, counters and the filter.
// The API calls it only while one of those is in use: before the record of a begin, and after that of an end, so that
// its time is in no task.
#pragma once

#include <taskscope/runtime.h>

#include "inproc/recorder/modes.hpp"

namespace taskscope::recorder::observer {

inline bool active() { return __builtin_expect(in_mode(static_cast<std::uint8_t>(~mode::kOff)) ? 1 : 0, 0) != 0; }

// These two are called in any mode, so that live figures can start later.
void begin_driver(const taskscope_worker_info& info);
void begin_worker(const taskscope_worker_info& info);
void end_worker();
void note_runtime(std::uint32_t flags);

// These take the place of the plain record, since they may leave it out or invent an id.
taskscope_task submit(taskscope_name kernel, std::uint32_t kind_and_flags);
taskscope_task begin_part(taskscope_task whole);
bool keeps_last_submitted();
// Whether to record it.
bool begin_region(taskscope_name name);
bool keeps_open_region();

void end_region();
void ready(taskscope_task task);
void begin_task(taskscope_task task);
void leave_task(bool finished);
void launch(taskscope_task task);
void complete(taskscope_task task);
void begin_wait();
void begin_state(taskscope_state state);
void end_wait_or_state();
void begin_transfer(std::uint64_t id, std::uint32_t from_node, std::uint32_t to_node, std::uint64_t bytes);
void end_transfer(std::uint64_t id);

void reset_after_fork();

}  // namespace taskscope::recorder::observer
