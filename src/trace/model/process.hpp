// All that is known of one process, with times that count from its start; and the trace that holds them all.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/rare_text.hpp"
#include "trace/model/anomalies.hpp"
#include "trace/model/communication.hpp"
#include "trace/model/devices.hpp"
#include "trace/model/fields.hpp"
#include "trace/model/locks.hpp"
#include "trace/model/measurements.hpp"
#include "trace/model/samples.hpp"

namespace taskscope {

// The name of a kernel, region or counter.
struct Label {
    std::string name;
    RareText source;  // "file:line" of its code, or empty
    RareText site;    // "file:line" where it is submitted, or empty
    RareText colour;  // "#rrggbb" if the trace states one, or empty
};

enum class Policy : std::uint8_t { Fifo, StealFifo, StealLifo };

struct Runtime {
    std::string name;
    std::string version;
    std::string scheduler;
    Policy policy = Policy::Fifo;
    bool priorities = false;
    bool children_only = false;
    bool limit_per_worker = false;
    bool reports_sleep = false;
    std::uint32_t inline_limit = 0;
};

struct Worker {
    std::uint32_t id = 0;
    std::string name;
    std::string kind = "cpu";
    std::uint32_t memory_node = 0;
    bool dedicated = false;
    Interval lifetime;
    std::uint32_t slot = 0;               // above 0: a further lane of a device that runs several tasks at once
    std::optional<std::uint32_t> device;  // the GPU whose stream it is
};

enum class StateKind : std::uint8_t { Sleeping, Fetching, Assisting, Unknown, Communicating, Joining, Locking };

struct State {
    Interval interval;
    StateKind kind = StateKind::Unknown;
    LabelId site;  // of a call into MPI or for a lock: where the program made it, or failing that its name
};

// A spinning worker dozes off between any two tasks, so naps that follow closely share one entry.
struct Sleep {
    static constexpr Ns kMergeWithinNs = 200'000;

    Interval interval;
    Ns asleep_ns = 0;
};

struct Region {
    Interval interval;
    LabelId name;
    std::uint32_t depth : 31 = 0;
    bool goes_on : 1 = false;  // in the next piece of the run, where it is counted, and begins before 0
};

// Both are set only for a region that is a finished call to a numerical library.
struct Call {
    ShapeId shape;
    TaskId caller;
};

// From a mark of the program's until its next.
struct MarkedIteration {
    std::int64_t iteration = 0;
    Interval interval;
};

struct Thread {
    std::string name;  // if the trace gives one
    std::uint32_t system_id = 0;
    bool main = false;
    Interval lifetime;
    TaskId own_task;
    IdRange<StrandId> strands;
    std::optional<Worker> worker;
    BigVector<State> states;  // all but sleep; in order, and overlapping neither each other nor a strand
    BigVector<Sleep> sleeps;
    BigVector<Region> regions;  // by begin
    BigVector<Call> calls;      // for each region, as far as the last call
    Column<ShapeId, CallShape> shapes;
    BigVector<FoldedCalls> folded_calls;  // by begin
    BigVector<Interval> folds;            // in order; in these, its strands are sums of many short ones
    BigVector<MonitorRun> monitor_runs;   // by end
    BigVector<EventCount> monitor_counts;
    BigVector<MarkedIteration> iterations;

    bool is_folded_at(Ns time_ns) const {
        const auto fold =
            std::partition_point(folds.begin(), folds.end(), [&](const Interval& i) { return i.end_ns < time_ns; });
        return fold != folds.end() && fold->begin_ns < time_ns;
    }
    // `region` must be an element of `regions`.
    Call call_of(const Region& region) const {
        const auto index = static_cast<std::size_t>(&region - regions.data());
        return index < calls.size() ? calls[index] : Call();
    }
    // Removes the regions, from that index on, whose name has been cleared.
    void drop_nameless_regions(std::size_t from = 0);
};

// The kernel's account of a thread over its whole life, recorded or not.
struct ThreadUsage {
    std::uint32_t system_id = 0;
    Ns cpu_ns = kUnobserved;
    Ns queued_ns = kUnobserved;  // able to run, but without a core
    std::vector<std::uint32_t> allowed_cpus;
};

struct Datum {
    std::uint64_t key = 0;
    std::uint64_t bytes = 0;  // 0 if unknown
};

struct Transfer {
    Interval interval;
    DataId data;
    std::uint32_t from_node = 0;
    std::uint32_t to_node = 0;
    std::uint64_t bytes = 0;
};

struct CounterSample {
    Ns time_ns = 0;
    LabelId name;
    double value = 0;
};

struct Health {
    std::string unfinished;               // why the trace does not reach the program's own end; empty if it does
    std::string gap;                      // why records are missing; empty if none are
    Ns intact_until_ns = kNever;          // no record before this is missing
    Ns stalled_ns = 0;                    // threads waited this long for room in the recorder's pool
    Ns drainer_cpu_ns = 0;                // writing the trace took this much of some core during the run
    Ns recording_ns = kUnobserved;        // what its events cost the thread that has most, by estimate
    std::uint64_t unmatched_records = 0;  // ends without a begin
    std::uint64_t backward_steps = 0;     // of a thread's clock
    std::vector<std::string> warnings;
    Anomalies anomalies;

    bool complete() const { return unfinished.empty() && gap.empty(); }
    void note_gap(Ns from_ns, const std::string& why);
};

// Each says why the trace cannot tell something, to follow "unavailable, because"; it is empty if the trace can.
struct Unobserved {
    std::string times;  // there is only a graph, and every time is 0
    std::string edges;
    std::string dependencies;  // the graph has submissions and waits, and nothing shows that it lacks more
    std::string submissions;   // `submit_ns` is then the start of the process's first task
    std::string submitters;    // which thread submitted each task, and when it waited
    std::string transfers;
};

struct Phase {
    Interval interval;
    LabelId opener;  // the kernel or parallel region that was submitted first
    std::uint64_t tasks = 0;
    std::uint64_t executions = 1;  // more, for a parallel region that stands for many
};

// What came before a process that holds only a piece of its run (model/pieces.hpp).
struct Earlier {
    Ns time_ns = 0;
    std::size_t phases = 0;
    std::uint64_t tasks = 0;
    std::map<LabelId, std::uint64_t> calls;
};

struct Process {
    std::string file;
    std::string command;
    std::string host;
    std::string processor;
    std::string clock_domain;  // processes that share it have comparable origins
    std::vector<std::string> environment;
    std::map<std::string, std::string> properties;  // all else that its launcher or its file says of it
    std::optional<int> rank;
    std::uint32_t number = 0;  // in a foreign trace: its index before any selection
    int system_id = 0;
    std::uint32_t cores = 0;  // that the run was allowed; 0 if unknown
    Ns origin_ns = 0;         // its time 0, on the clock of its domain
    Ns duration_ns = 0;
    std::optional<Ns> whole_duration_ns;           // set once it has been cut to a window (model/window.hpp)
    std::optional<std::vector<Phase>> cut_phases;  // likewise: what is left of its tasks no longer shows them

    Earlier earlier;
    std::vector<Runtime> runtimes;
    std::vector<std::string> memory_nodes;
    Column<LabelId, Label> labels;
    Column<ThreadId, Thread> threads;
    std::vector<ThreadUsage> usage;
    TaskTable tasks;
    StrandTable strands;
    BigVector<Wait> waits;  // by strand
    BigVector<Release> releases;
    BigVector<RemoteEdge> remote_edges;
    Column<DataId, Datum> data;
    BigVector<Transfer> transfers;      // by begin
    BigVector<CounterSample> counters;  // by time
    TaskFields fields;
    Measurements measurements;
    Samples samples;
    Communication communication;
    Locks locks;
    Devices devices;
    Health health;
    Unobserved unobserved;

    ThreadId thread_of(StrandId strand) const;
    std::span<const Wait> waits_after(StrandId strand) const;
    // The streams of a GPU count as one.
    std::size_t worker_count() const;
    Interval life() const { return {origin_ns, origin_ns + duration_ns}; }
    // Null if the kernel's account of that thread is not known.
    const ThreadUsage* usage_of(const Thread& thread) const;
    // The process for which this is largest is the main one: the time in its tasks, then whether it has workers.
    std::pair<Ns, bool> claim_to_be_main() const;
    // More than 1 for a team that stands for many short ones.
    std::uint64_t executions_of(TaskId team) const {
        const auto folded = measurements.folded_teams.find(team);
        return folded != measurements.folded_teams.end() ? folded->second : 1;
    }

    // When a task began and ended; for one without a body, when it became ready. kUnobserved if it never did.
    Ns begin_ns(TaskId task) const {
        if (const StrandId first = tasks.first_strand[task]) return strands.begin_ns[first];
        const TaskKind kind = tasks.kind[task];
        const bool bodiless = kind == TaskKind::Control || kind == TaskKind::Probe || kind == TaskKind::Cancelled;
        return bodiless ? std::max(tasks.ready_ns[task], tasks.submit_ns[task]) : kUnobserved;
    }
    Ns end_ns(TaskId task) const {
        const StrandId last = tasks.last_strand[task];
        return last ? strands.end_ns[last] : begin_ns(task);
    }
    // The sum of its strands: time in its children and in waits is not its own.
    Ns own_ns(TaskId task) const { return tasks.own_ns[task]; }
    const Label& kernel_of(TaskId task) const { return labels[tasks.kernel[task]]; }

    // Once the tables are complete, or their times have changed: sums up the tasks' own times, and packs.
    void seal();
    std::size_t table_bytes() const;
};

// Its host threads are no workers, and only launch and wait.
inline bool devices_are_workers(const Process& process) {
    return process.runtimes.size() == 1 && process.runtimes.front().name == kDeviceRuntime;
}

// What a foreign trace was read from.
struct Source {
    std::string format;  // empty for our own
    std::string producer;
    std::string time_unit;                                        // empty if the file itself states it
    std::vector<std::pair<std::string, std::uint64_t>> contents;  // counts, in the format's own terms
    Anomalies anomalies;
    std::vector<std::string> warnings;
};

struct Trace {
    std::string path;
    std::vector<Process> processes;             // never empty
    std::vector<std::string> unreadable_files;  // a message for each
    std::vector<Message> messages;
    Source source;

    // The one that executed most. Phases, task numbers and figures over time refer to it.
    std::size_t main_index() const;
    // Of each process's start, from that of the first on the same clock.
    std::vector<Ns> offsets_ns() const;
    Ns wall_ns() const;
    bool complete() const;
};

}  // namespace taskscope
