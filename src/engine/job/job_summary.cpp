#include "engine/job/job_summary.hpp"

namespace taskscope {

Interval JobSummary::life() const {
    Interval all = ranks.front().life;
    for (const RankSummary& rank : ranks)
        all = {std::min(all.begin_ns, rank.life.begin_ns), std::max(all.end_ns, rank.life.end_ns)};
    return all;
}

Ns JobSummary::total_ns(Waiting RankWaits::*kind) const {
    Ns total_ns = 0;
    for (const RankSummary& rank : ranks) total_ns += (rank.waits.*kind).total_ns;
    return total_ns;
}

}  // namespace taskscope
