// The summary of a trace that need not fit in memory. Each member of a team reads its share of the processes, one at a
// time; the result is the same for a team of any size.
#pragma once

#include <functional>

#include "engine/query/selection.hpp"
#include "engine/query/summary.hpp"
#include "trace/cluster/team.hpp"

namespace taskscope {

struct RankSource {
    std::function<Process(const std::string& file)> read_process;
    // With the selection applied. The graph across ranks needs it; it is null if that would take too much memory.
    std::function<Trace()> read_whole;
};

// Every member must call it. The leader's `trace` lists the processes without their tables, and stays so except for the
// main one. Only the leader gets a summary. The selection may name neither a phase nor a region. Throws InputError.
std::optional<Summary> summarise_rank_by_rank(const cluster::Team& team, Trace& trace, const RankSource& source,
                                              const Selection& selection, const AnalysisOptions& options);

}  // namespace taskscope
