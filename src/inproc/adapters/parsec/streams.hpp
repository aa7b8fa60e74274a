// PaRSEC's threads: its execution streams, which are its workers, and the one that communicates.
#pragma once

#include "inproc/adapters/parsec/objects.hpp"

namespace taskscope::adapters::parsec {

// Returns the task that the thread was in, if any, to be given to `leave_task`.
TaskState* enter_task(TaskState& task);
void leave_task(TaskState* outer);
// A thread is about to submit tasks, and may be none that we know.
void note_scheduling_thread();
bool on_communication_thread();
// In PaRSEC's communicator; negative if it does not tell.
int own_rank();

}  // namespace taskscope::adapters::parsec
