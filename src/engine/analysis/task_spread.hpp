// Tasks and workers that are slower than their like.
//
// Tasks are alike if they share a kernel, a size, a kind of worker and a depth of nesting, and either all or none of
// them create tasks. Where a kernel's sizes vary freely, a log-log fit of duration on flops takes the place of classes.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

struct Outlier {
    TaskId task;
    Ns duration_ns = 0;
    Ns typical_ns = 0;     // for a task like it on its worker
    bool faulted = false;  // page faults explain it, as where it was the first to touch its memory

    // Where nearly all tasks take the same time, the fence lies a hair above it.
    bool stands_out() const { return !faulted && 4 * duration_ns >= 5 * typical_ns; }
};

struct SlowWorker {
    ThreadId thread;
    double slowdown = 1;  // against the other workers of its kind
};

struct TaskSpread {
    BigVector<Outlier> outliers;
    std::vector<SlowWorker> slow_workers;
};

TaskSpread find_task_spread(const Process& process);

}  // namespace taskscope
