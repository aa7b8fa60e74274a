// How far a process's time lies open to what a replay does not model. docs/predictions.md gives the reasons.
#pragma once

#include "engine/graph/strand_graph.hpp"

namespace taskscope {

// Shares of some code's time. The rest of it is asleep.
struct TimeMix {
    double user = 1;
    double system = 0;
    double preempted = 0;
};

// The most that work is taken to slow down, from one busy worker to so many.
class Contention {
public:
    explicit Contention(const Process& process);

    double of_arithmetic(double busy) const;
    double of_memory(double busy) const;  // that of arithmetic, if all the data fit in the cache
    // Threads that change one address space take turns, and interrupt one another.
    static double of_system(double busy) { return busy; }
    bool is_virtual() const { return is_virtual_; }
    bool is_probed() const { return !probe_.empty(); }

private:
    struct Probed {
        double threads = 1;
        double arithmetic = 1;
        double bandwidth = 1;
    };

    double probed(double Probed::*slowdown, double (*assumed)(double), double busy) const;

    std::vector<Probed> probe_;
    double cache_pressure_ = 1;
    bool is_virtual_ = false;
};

struct Exposure {
    Contention contention;
    Column<LabelId, TimeMix> kernels;  // and parallel regions
    TimeMix outside;
    TimeMix whole;
    std::uint64_t barriers = 0;  // the starts and ends of parallel regions too

    const TimeMix& of(const Process& process, TaskId task) const {
        return process.tasks.kind[task] == TaskKind::Thread ? outside : kernels[process.tasks.kernel[task]];
    }
};

Exposure exposure_of(const Process& process, const StrandGraph& graph);

// Whether its data cannot all stay in the last cache; true if that is not known.
bool exceeds_cache(const Process& process);
// It reaches a rate that no kernel does which waits for memory.
bool is_dense_arithmetic(double flops, Ns time_ns);

}  // namespace taskscope
