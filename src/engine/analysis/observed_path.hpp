// The observed critical path: going back from the last strand, whatever held each one up. It explains this schedule,
// where the span bounds any. Its pieces tile the run exactly.
#pragma once

#include "engine/graph/phases.hpp"
#include "engine/graph/strand_graph.hpp"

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
    Ns joining_ns = 0;        // and inside MPI_Init or MPI_Finalize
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
    BigVector<StrandId> strands;    // in order of time; only if asked for
    Column<LabelId, Ns> kernel_ns;  // adds up to `tasks_ns`
};

// Where the path starts; none if the process has no strand.
StrandId last_strand(const Process& process, const StrandGraph& graph);

ObservedPath observed_path(const Process& process, const Phases& phases, const StrandGraph& graph,
                           bool keep_strands = false);

}  // namespace taskscope
