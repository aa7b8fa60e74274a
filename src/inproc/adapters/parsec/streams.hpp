// PaRSEC's execution streams, which are its workers.
#pragma once

#include "inproc/binding/call.hpp"

namespace taskscope::adapters::parsec {

void enter_task();
void leave_task();
// A thread is about to submit tasks, and may be PaRSEC's own for communication.
void note_scheduling_thread();
void note_several_ranks();
// For a call that releases one dependency.
inline bool crosses_ranks(const binding::Call& release) { return release.argument<int>(5) != release.argument<int>(6); }

}  // namespace taskscope::adapters::parsec
