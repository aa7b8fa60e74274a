// PaRSEC's execution streams, which are its workers.
#pragma once

namespace taskscope::adapters::parsec {

void enter_task();
void leave_task();
// A thread is about to submit tasks, and may be PaRSEC's own for communication.
void note_scheduling_thread();
void note_several_ranks();

}  // namespace taskscope::adapters::parsec
