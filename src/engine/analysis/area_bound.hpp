// The least time in which the workers could do the work, were it free of dependencies and divisible at will.
#pragma once

#include "base/error.hpp"
#include "trace/model/process.hpp"

namespace taskscope {

struct AreaBound {
    struct Share {
        std::string kernel;
        std::string worker_kind;
        double fraction = 0;
    };

    Ns time_ns = 0;
    std::vector<Share> ideal_split;  // empty with one kind of worker
};

// A kernel is taken to run only on the kinds of worker on which it was seen, at its mean duration there.
// `worker_work_ns` is that of analysis/span.hpp, which settles it if there is one kind.
Available<AreaBound> area_bound(const Process& process, Ns worker_work_ns);

}  // namespace taskscope
