// A task's exception is thrown again from the wait, which must be seen to end all the same.
#pragma once

#include "inproc/binding/call.hpp"

namespace taskscope::adapters {

// Makes a call of at most four arguments, and then `finish(argument)`, also if an exception passes. It needs no C++
// library, and the exception goes on as it was.
void call_and_finish(const binding::Call& call, void (*finish)(void*), void* argument);

// The calls that are under way belong to a stack. Whoever changes stacks takes them along.
void* exchange_pending_calls(void* calls);

}  // namespace taskscope::adapters
