// What tasks gain from the library calls that they make.
#pragma once

#include "model/process.hpp"

namespace taskscope {

// Calls `visit` for each call that states a problem and lies in no other such call of its task; last first.
template <typename Visit>
void for_each_outermost_call(const Thread& thread, Visit visit) {
    const LibraryCall* outer = nullptr;
    for (auto call = thread.calls.rbegin(); call != thread.calls.rend(); ++call) {
        const bool inside =
            outer != nullptr && outer->task == call->task && outer->interval.begin_ns < call->interval.end_ns;
        if (inside || thread.shapes[call->shape] == CallShape()) continue;
        outer = &*call;
        visit(*call, thread.shapes[call->shape]);
    }
}

// Flops, unless the runtime stated them; bytes; and the size of the longest call.
void credit_calls_to_tasks(Process& process);

// PLASMA creates some tasks inline, where no kernel's name is near. They are named after the call that takes most time.
void name_inline_tasks(Process& process);

}  // namespace taskscope
