// The tasks that a name alone stands for, whichever process ran them.
#pragma once

#include "present/timeline/view.hpp"

namespace taskscope {

struct RunTaskRef {
    std::size_t process = 0;
    TaskId task;  // none if there is no such task
    Ns merit_ns = -1;

    void keep_better(const RunTaskRef& other) {
        if (other.merit_ns > merit_ns) *this = other;
    }
};

struct NotableTasks {
    struct OfKernel {
        RunTaskRef longest;
        RunTaskRef worst_outlier;
        std::uint64_t outliers = 0;
    };

    RunTaskRef last;
    std::map<std::string_view, OfKernel> by_kernel;
};

NotableTasks notable_tasks_of(const TraceView& view);

}  // namespace taskscope
