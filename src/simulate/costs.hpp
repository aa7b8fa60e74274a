// The part of a replay that a what-if may change.
#pragma once

#include <functional>

#include "analysis/span.hpp"

namespace taskscope {

enum class Scheduling : std::uint8_t { Recorded, Fifo, Lifo, SubmissionOrder, CriticalPath };

struct Costs {
    std::size_t workers = 0;  // of the kind that can be varied: CPUs, if there are any
    Scheduling scheduling = Scheduling::Recorded;
    Weights work_ns;
    Weights runtime_ns;  // spent in the runtime right after each strand
    Weights fetch_ns;    // before each strand; empty if there was none
    bool latencies = true;
    DroppedWaits dropped_waits;
};

using Change = std::function<void(Costs&)>;

}  // namespace taskscope
