// When each task was waiting, and for what.
#pragma once

#include <map>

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

// When the runtime said that the task was ready; failing that, when the graph says so, if there is one and the
// submissions were seen. Otherwise kUnobserved.
Ns ready_ns_of(const Process& process, const StrandGraph* graph, TaskId task);

// While the task lay in the queue of the worker in `tasks.queue`. Empty if it never did.
Interval time_in_queue(const Process& process, TaskId task);

// The mean length of each worker's own queue, by its id. Empty if the scheduler has no such queues.
std::map<std::uint32_t, TimeBins> count_queued_tasks(const Process& process, Interval range, std::size_t bins);

// Mean numbers of tasks.
struct TaskCounts {
    TimeBins submitted;  // and unfinished
    TimeBins ready;
    Column<ThreadId, TimeBins> ready_for_worker;  // by the worker that went on to run them
};

TaskCounts count_tasks_over_time(const Process& process, const StrandGraph& graph, Interval range, std::size_t bins);

}  // namespace taskscope
