// Chooses how a summary is worked out: with the whole trace in memory, a piece at a time, or a rank at a time, perhaps
// by a team.
#pragma once

#include "cli/common.hpp"

namespace taskscope::cli {

enum class Method : std::uint8_t {
    Whole,   // under a launcher, by its first process alone
    BySize,  // a piece or a rank at a time only if the trace is large
    RankByRank,
    WithLauncher  // together with the other processes of mpirun or srun, if there is one; otherwise by size
};

// Of a team, only the leader calls `use`. `prepare` gets a trace that is read whole, before it is summed up.
void with_summary(const std::optional<std::string>& path, const Selection& selection, const AnalysisOptions& options,
                  Method method, const std::function<void(const Summary&)>& use,
                  const std::function<void(Trace&)>& prepare = {});

}  // namespace taskscope::cli
