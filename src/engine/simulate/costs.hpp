// The part of a replay that a what-if may change.
#pragma once

#include <functional>

#include "engine/analysis/span.hpp"

namespace taskscope {

enum class Scheduling : std::uint8_t { Recorded, Fifo, Lifo, SubmissionOrder, CriticalPath };

struct Costs {
    std::size_t workers = 0;  // of the kind that can be varied: CPUs, if there are any
    Scheduling scheduling = Scheduling::Recorded;
    Weights work_ns;
    Weights call_ns;  // in place of the model's, unless it is empty
    // Whether each of these takes time.
    bool task_creation = true;
    bool fetches = true;
    bool latencies = true;
    bool team_latencies = true;  // those of starting a team, of its barriers and of its end
    bool locks = true;
    bool pinning = true;  // whether a task that the program gave to one worker has to run there
    // An idle worker claims a task only this long after it became ready; the rest of its wake-up comes after the claim.
    // It decides whether a task that is about to wait gets to run its own child.
    Ns claim_delay_ns = 0;
    DroppedWaits dropped_waits;
};

using Change = std::function<void(Costs&)>;

struct RunCosts {
    std::vector<Costs> parts;  // as in the run's graph
    bool network = true;       // whether a call into MPI takes any time beyond its wait for other ranks
    std::vector<LinkKind> dropped_links;
};

}  // namespace taskscope
