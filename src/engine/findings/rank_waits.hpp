// What the rules about ranks share.
#pragma once

#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {

// Of the run. Ranks never arrive at just the same time.
inline constexpr double kMinGainAcrossRanks = 0.03;

inline std::string share_of_run(const JobSummary& job, Ns time_ns) {
    return fmt::format("{} ({} of the run)", format_duration(time_ns),
                       format_percent(ratio(time_ns, job.life().duration_ns())));
}

inline std::string worst_delay(const JobObservations& seen, std::int32_t rank = kNoRank) {
    return seen.delays != nullptr ? describe_worst(*seen.delays, rank) : "";
}

}  // namespace taskscope
