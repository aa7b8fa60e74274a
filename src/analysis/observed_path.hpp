// The observed critical path: going back from the last strand, whatever held each one up. It explains this schedule,
// where the span bounds any. Its pieces tile the run exactly.
#pragma once

#include "graph/phases.hpp"
#include "graph/strand_graph.hpp"

namespace taskscope {

// Why a strand started no earlier.
struct Holdup {
    enum class Reason : std::uint8_t { Nothing, Submission, Dependency, OwnTask, BusyWorker };

    Reason reason = Reason::Nothing;
    StrandId strand;  // the one to step back to
    Ns ready_ns = 0;
    Ns free_ns = 0;      // when its worker finished the strand before
    Ns transfer_ns = 0;  // of the time from the later of those two to its start
    Ns latency_ns = 0;   // the rest of that time
};

Holdup holdup_of(const Process& process, const StrandGraph& graph, StrandId strand);

struct ObservedPath {
    BigVector<StrandId> strands;  // in order of time
    std::uint64_t resource_steps = 0;
    Column<LabelId, Ns> kernel_ns;  // in tasks and parallel regions
    Ns tasks_ns = 0;                // the sum of those
    Ns submission_ns = 0;           // the program's own threads, inside phases
    Ns serial_ns = 0;               // and outside them
    Ns runtime_ns = 0;
    Ns latency_ns = 0;
    Ns transfer_ns = 0;
};

ObservedPath observed_path(const Process& process, const Phases& phases, const StrandGraph& graph);

}  // namespace taskscope
