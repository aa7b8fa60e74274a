// Chooses what to fold in one window of a process's records: rows of short executions, and rows of short loops inside
// one long execution. A row ends at anything else, such as a task or a message, so the graph keeps its order.
#pragma once

#include "record/fold/totals.hpp"

namespace taskscope::fold {

struct Replacement {
    std::size_t scan;  // its index
    Script script;     // in place of the records from its start
    Position until;
};

struct Window {
    std::span<const StreamScan* const> scans;
    wire::Tick run_began;
    wire::Tick watched_since;  // no part of a team that started from then on has gone unseen
    // Threads are drained one after another, so only between these two is what each of them did sure to be here.
    wire::Tick complete_from;
    wire::Tick complete_until;
    double ticks_per_ns;
};

// `episodes` counts the process's executions and barriers. The first ten thousand are never folded.
std::vector<Replacement> plan_folds(const Window& window, std::uint64_t& episodes);

}  // namespace taskscope::fold
