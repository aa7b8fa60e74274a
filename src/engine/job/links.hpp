// Joins the graphs of the processes of a run: by their messages and collectives, and by their following one another.
#pragma once

#include "engine/graph/run_graph.hpp"
#include "engine/job/stalls.hpp"

namespace taskscope {

// `graphs` has an entry for each process, which is null for one that takes no part.
Available<RunGraph> join_graphs(const Trace& trace, std::span<const StrandGraph* const> graphs,
                                const StallsByRank& stalls);

}  // namespace taskscope
