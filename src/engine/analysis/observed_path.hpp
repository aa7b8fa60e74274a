// The observed critical path: going back from the last strand, whatever held each one up. It explains this schedule,
// where the span bounds any. Its pieces tile the run exactly.
#pragma once

#include "engine/graph/strand_graph.hpp"
#include "trace/model/phases.hpp"

#include <functional>

namespace taskscope {

// Why a strand started no earlier.
struct Holdup {
    enum class Reason : std::uint8_t { Nothing, Submission, Dependency, OwnTask, BusyWorker };

    Reason reason = Reason::Nothing;
    StrandId strand;  // the one to step back to
    Ns ready_ns = 0;
    Ns free_ns = 0;           // when its worker finished the strand before
    Ns transfer_ns = 0;       // of the time from the later of those two to its start
    Ns latency_ns = 0;        // the rest of that time
    Ns communication_ns = 0;  // of that time too: inside MPI
    Ns serial_ns = 0;         // and inside MPI_Init or MPI_Finalize, or until its thread was started
};

Holdup holdup_of(const Process& process, const StrandGraph& graph, StrandId strand);

struct PathTimes {
    Ns tasks_ns = 0;       // in tasks and parallel regions
    Ns program_ns = 0;     // in the code of a rank that has no task runtime
    Ns submission_ns = 0;  // the program's own threads, inside phases
    Ns serial_ns = 0;      // and outside them
    Ns runtime_ns = 0;
    Ns latency_ns = 0;
    Ns transfer_ns = 0;
    Ns communication_ns = 0;
    std::uint64_t resource_steps = 0;

    PathTimes& operator+=(const PathTimes& other);
};

struct ObservedPath : PathTimes {
    struct Stop {
        std::uint32_t process = 0;
        StrandId strand;
    };

    Ns length_ns = 0;
    // By a hash of the name, and sorted: there may be a million. They add up to `tasks_ns`.
    std::vector<std::pair<std::size_t, Ns>> by_kernel_ns;
    std::map<std::uint32_t, Ns> by_process_ns;
    std::uint64_t rank_changes = 0;
    std::vector<Stop> stops;  // in order of time; only if asked for

    Ns kernel_ns(std::string_view name) const;
    // Adds another stretch of it, without its stops.
    void merge(const ObservedPath& other);
};

// Where the path starts; none if the process has no strand.
StrandId last_strand(const Process& process, const StrandGraph& graph);

// All that the walk needs to know of a strand. Its times are on the clock that the processes share.
struct Step {
    enum class Kind : std::uint8_t { Kernel, Program, OwnCode, Runtime, Communication };

    Interval interval;
    Ns in_phases_ns = 0;  // of a thread's own code
    // These are those of its holdup.
    Ns transfer_ns = 0;
    Ns communication_ns = 0;
    Ns serial_ns = 0;
    Ns latency_ns = 0;
    StrandId previous;
    LabelId kernel;
    Kind kind = Kind::Kernel;
    bool busy_worker = false;
    bool kernel_communicates = false;  // as NCCL's do
};

Step step_of(const Process& process, const Phases& phases, const StrandGraph& graph, StrandId strand);

// Another process held a strand up until this time, which came after that strand of its own.
struct Jump {
    Ns time_ns = 0;
    std::uint32_t process = 0;
    StrandId strand;
    bool by_edge = false;  // a stated dependency on another process's task, whose data arrived at that time
};

// The steps of one process, in memory or stored.
class Steps {
public:
    virtual ~Steps() = default;

    virtual std::size_t size() = 0;
    virtual Step at(StrandId strand) = 0;
    virtual Jump jump_at(StrandId strand) = 0;  // with no strand if there is none
    virtual Ns end_ns(StrandId strand) = 0;
};

class PathWalker {
public:
    // It may pass from one walker to another, where the process changes.
    struct Position {
        enum class Gap : std::uint8_t { Serial, Runtime, Communication };

        std::uint32_t process = 0;
        StrandId strand;  // none once the walk has ended
        Ns now_ns = 0;
        std::uint64_t steps_left = 0;  // matters only for a trace whose times contradict its edges
        Gap gap = Gap::Serial;         // what the time back to the strand's end counts as
    };

    PathWalker(Ns run_begin_ns, bool keep_stops) : begin_ns_(run_begin_ns), keep_stops_(keep_stops) {}

    // Until the walk ends or leaves the process.
    void walk(Position& at, Steps& steps);
    ObservedPath finish(const std::function<std::string(std::uint32_t process, LabelId kernel)>& name_of_kernel) &&;

private:
    Ns back_to(Position& at, Ns time_ns, Ns& account) const;
    void pass_through(Position& at, const Step& step, Column<LabelId, Ns>& kernel_ns);
    void leave(Position& at, const Step& step, Steps& steps);

    Ns begin_ns_;
    bool keep_stops_;
    ObservedPath path_;
    std::map<std::uint32_t, Column<LabelId, Ns>> kernel_ns_;  // by process and label
};

}  // namespace taskscope
