// What tasks gain from the library calls that they make.
#pragma once

#include "model/process.hpp"

namespace taskscope {

// Calls `visit` for each call that states a problem and lies in no other such call of its task.
template <typename Visit>
void for_each_outermost_call(const Thread& thread, Visit visit) {
    if (thread.shapes.empty()) return;
    std::vector<const Region*> open;  // a task may run inside another's call
    for (const Region& call : thread.regions) {
        if (!call.shape || !thread.shapes[call.shape].states_a_problem()) continue;
        while (!open.empty() &&
               (open.back()->depth >= call.depth || open.back()->interval.end_ns < call.interval.end_ns))
            open.pop_back();
        if (!open.empty() && open.back()->caller == call.caller) continue;
        open.push_back(&call);
        visit(call, thread.shapes[call.shape]);
    }
}

// Flops, unless the runtime stated them; bytes; and the size of the longest call.
void credit_calls_to_tasks(Process& process);

// PLASMA creates some tasks inline, where no kernel's name is near. They are named after the call that takes most time.
void name_inline_tasks(Process& process);

}  // namespace taskscope
