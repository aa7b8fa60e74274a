// The code that drives a program, as opposed to its tasks.
#pragma once

#include "engine/findings/rule.hpp"

namespace taskscope {

// Less than this between two submissions is the cost of creating a task, which some runtimes do not let us see apart.
inline constexpr Ns kTaskCreationNs = 2000;

// Calls `visit(strand, task, time_ns)` for each strand of a thread or a team member that ends by submitting a task,
// with as much of its time as lies inside a phase.
template <typename Visit>
void for_each_submitting_strand(const Observations& seen, Visit visit) {
    const TaskTable& tasks = seen.process.tasks;
    const StrandTable& strands = seen.process.strands;
    for (const StrandId strand : strands.ids()) {
        const TaskKind kind = tasks.kind[strands.task[strand]];
        if (kind != TaskKind::Member && kind != TaskKind::Thread) continue;
        const TaskId child = seen.graph.spawned[strand];
        if (!child || (tasks.kind[child] != TaskKind::Explicit && tasks.kind[child] != TaskKind::Batch)) continue;
        visit(strand, child,
              kind == TaskKind::Member ? strands.weight_ns(strand) : seen.phases.inside_ns(strands.interval(strand)));
    }
}

}  // namespace taskscope
