// Loads the user's tools, and calls their callbacks.
#pragma once

#include <taskscope/tool.h>

#include "inproc/recorder/live_workers.hpp"

namespace taskscope::recorder {

// Keeps a copy of the list, which may be null. False if it names none.
bool name_tools(const char* paths);

// The first call loads the tools, so that a shell or a helper program never does.
bool tools_want(taskscope_event_type type);

// Fills in the size, the time and the worker, and the name if it has none.
void tell_tools(taskscope_event_type type, const WorkerIdentity& worker, taskscope_event event);
void tell_tools_of_driver(taskscope_event_type type, const WorkerIdentity& worker);

// A transfer's end is told with what its start knew.
void tell_tools_of_transfer_start(const WorkerIdentity& worker, const taskscope_event& event);
void tell_tools_of_transfer_end(const WorkerIdentity& worker, std::uint64_t id);

void reset_tools_after_fork();

}  // namespace taskscope::recorder
