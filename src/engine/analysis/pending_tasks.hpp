// When each task was waiting, and for what.
#pragma once

#include "engine/analysis/time_bins.hpp"
#include "engine/graph/strand_graph.hpp"
#include "trace/model/phases.hpp"

namespace taskscope {

// Commuting tasks exclude each other, and a runtime also keeps unordered accesses to one datum apart.
class Exclusions {
public:
    Exclusions(const Process& process, const StrandGraph& graph);

    // When it could have started: later than the graph says, for a task that had to take turns with others.
    Ns ready_ns(StrandId strand) const {
        const Ns ready_ns = graph_.ready_ns[node_of(strand)];
        return turn_ns_.empty() ? ready_ns : std::max(ready_ns, turn_ns_[process_.strands.task[strand]]);
    }

private:
    const Process& process_;
    const StrandGraph& graph_;
    Column<TaskId, Ns> turn_ns_;  // empty if no task takes turns
};

class Submissions {
public:
    Submissions(const Process& process, const Phases& phases, const StrandGraph& graph);

    // While only its submission was missing; often empty.
    Interval awaited(TaskId task) const;

private:
    const Process& process_;
    const Phases& phases_;
    const StrandGraph& graph_;
    Column<StrandId, StrandId> unblocked_;  // where the strand's task last started or came out of a wait
};

// Mean numbers of tasks.
struct TaskCounts {
    TimeBins submitted;  // and unfinished
    TimeBins ready;
    Column<ThreadId, TimeBins> ready_for_worker;  // by the worker that went on to run them
};

TaskCounts count_tasks_over_time(const Process& process, const StrandGraph& graph, Interval range, std::size_t bins);

}  // namespace taskscope
