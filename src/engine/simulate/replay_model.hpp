// What the simulator takes from a trace: who may run each strand, and the runtime's mean latencies.
// Timestamps and idle time are never replayed.
#pragma once

#include "engine/simulate/costs.hpp"

namespace taskscope {

enum class StrandRole : std::uint8_t {
    Instant,       // outside the window
    OffWorker,     // on a thread of its own, which runs no tasks
    Queued,        // starts a task that any worker of its kind may take
    Pinned,        // may be taken by one worker only
    Continues,     // follows a spawn; its worker goes straight on
    AfterCall,     // meanwhile its worker is inside MPI or CUDA, and runs nothing
    AfterWait,     // meanwhile its worker runs anything, on top of the waiting task
    AfterChildren  // meanwhile its worker runs only what the waiting task created
};

// A task's first strand has the class of its kernel, counted from kFirstKernel.
enum LatencyClass : std::uint32_t { kNoLatency, kResume, kBarrierExit, kThrottleExit, kFirstKernel };

// The simulator visits strands in no order, so what it needs of each lies together.
struct StrandPlan {
    static constexpr std::uint8_t kOfLateKernel = UINT8_MAX;  // stands for every class from this one on

    std::uint8_t latency_class = kNoLatency;
    StrandRole role : 3 = StrandRole::Instant;
    bool keeps_worker : 1 = false;  // the task's next strand follows it on the same thread
    bool spawns : 1 = false;
    bool ends_task : 1 = false;  // an explicit one
    bool spawns_undeferred : 1 = false;
    bool runtime_after : 1 = false;
};

// A worker: its kind, and its rank within that kind.
struct WorkerIndex {
    std::size_t kind = 0;
    std::size_t rank = 0;
};

struct Latency {
    Ns dispatch_ns = 0;  // when the worker goes from one strand straight to the next
    Ns wake_ns = 0;      // when it was idle
};

// The runtime's pace changes as a run goes on: it is slower while a thread submits, say. So the mean latencies are
// scaled for each stretch of a thread's strands, to add up to those that were seen there.
struct Pace {
    static constexpr std::size_t kStrands = 1024;

    float dispatch = 1;
    float wake = 1;
};

// The strand may start only once this many tasks have finished.
struct Throttle {
    std::uint64_t finished_tasks = 0;
    StrandId resumed;
};

struct ReplayModel {
    const Process& process;
    const StrandGraph& graph;
    Runtime runtime;
    std::vector<std::size_t> workers_by_kind;  // the first is the one that can be varied
    Column<ThreadId, WorkerIndex> worker_indexes;
    Column<StrandId, StrandPlan> plans;
    Column<StrandId, std::int32_t> priorities;  // empty if no task has one
    Weights runtime_ns;                         // spent in the runtime right after each strand
    Weights own_latency_ns;  // in place of a mean, where the strand is unlike the others; may be empty
    // Before a strand, once all that it waited for has come. Each is empty if there was none.
    Weights call_ns;               // inside MPI
    Weights start_ns;              // in starting or ending MPI, a thread or a process
    Weights fetch_ns;              // before each strand; empty if there was none
    BigVector<Latency> latencies;  // by class
    // Of the wait for a lock before a strand, what the holds of others do not explain; empty if there was none.
    Weights lock_ns;
    std::vector<Pace> paces;
    std::vector<Throttle> throttles;  // by count
    bool has_queued_strands = false;  // otherwise no policy has any choice
    bool has_child_waits = false;
    bool has_commuting_tasks = false;
    bool scattered = false;  // with many dependencies, a replay jumps about in memory, and fetching ahead pays
    Costs observed;
    // Where no thread that submits was observed: from the first task's start to the last one's end. Only that is
    // replayed.
    std::optional<Interval> replayed;

    // Such a strand follows another thread or process, or else starts when it did.
    bool starts_thread(StrandId strand) const {
        const TaskId task = process.strands.task[strand];
        return process.tasks.kind[task] == TaskKind::Thread && process.tasks.first_strand[task] == strand;
    }
    // Where it ran.
    const WorkerIndex& worker_index_of(StrandId strand) const { return worker_indexes[process.thread_of(strand)]; }
    std::size_t kind_of(StrandId strand) const {
        return workers_by_kind.size() == 1 ? 0 : worker_index_of(strand).kind;
    }
    const Latency& mean_latency_of(StrandId strand) const {
        const std::uint8_t planned = plans[strand].latency_class;
        if (planned != StrandPlan::kOfLateKernel) return latencies[planned];
        return latencies[kFirstKernel + process.tasks.kernel[process.strands.task[strand]].value];
    }
    Latency latency_of(StrandId strand) const {
        const Latency& mean = mean_latency_of(strand);
        if (plans[strand].latency_class < kFirstKernel) return mean;
        const Pace& pace = paces[strand.value / Pace::kStrands];
        return {static_cast<Ns>(static_cast<float>(mean.dispatch_ns) * pace.dispatch),
                static_cast<Ns>(static_cast<float>(mean.wake_ns) * pace.wake)};
    }
};

struct RunModel {
    const RunGraph& graph;
    std::vector<ReplayModel> parts;
    Ns observed_ns = 0;

    RunCosts observed_costs() const;
};

Available<RunModel> build_run_model(const RunGraph& graph, Ns observed_ns);

}  // namespace taskscope
