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

// A sentence to follow the evidence, or nothing. It is about that rank, or without one about the worst.
inline std::string worst_delay(const JobObservations& seen, std::int32_t rank = kNoRank) {
    for (const RankDelay& delay :
         seen.delays != nullptr ? std::span(seen.delays->places) : std::span<const RankDelay>()) {
        if (rank == kNoRank || delay.rank == rank)
            return fmt::format(" Rank {}'s extra time in {} made others wait {}.", delay.rank, delay.place,
                               format_duration(delay.caused_ns));
    }
    return "";
}

}  // namespace taskscope
