// What tasks gain from the library calls that they make.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// Calls `visit(region, caller, shape)` for each call that states a problem and lies in no other such call of its task.
template <typename Visit>
void for_each_outermost_call(const Thread& thread, Visit visit) {
    if (thread.shapes.empty()) return;
    std::vector<const Region*> open;  // a task may run inside another's call
    for (const Region& call : thread.regions) {
        const auto [shape, caller] = thread.call_of(call);
        if (!shape || !thread.shapes[shape].states_a_problem()) continue;
        while (!open.empty() &&
               (open.back()->depth >= call.depth || open.back()->interval.end_ns < call.interval.end_ns))
            open.pop_back();
        if (!open.empty() && thread.call_of(*open.back()).caller == caller) continue;
        open.push_back(&call);
        visit(call, caller, thread.shapes[shape]);
    }
}

// Flops, unless the runtime stated them; bytes; and the size of the largest call.
void credit_calls_to_tasks(Process& process);

// PLASMA creates some tasks inline, where no kernel's name is near. They are named after the call that takes most time.
void name_inline_tasks(Process& process);

}  // namespace taskscope
