#include "present/text/job_text.hpp"

#include "base/text.hpp"

namespace taskscope {

Table rank_table(const Summary& summary, const JobSummary& job, std::size_t count) {
    std::vector<const RankSummary*> ranks;
    ranks.reserve(job.ranks.size());
    for (const RankSummary& rank : job.ranks) ranks.push_back(&rank);
    if (count < ranks.size()) {
        std::stable_sort(ranks.begin(), ranks.end(), [](const RankSummary* a, const RankSummary* b) {
            return a->time[Cause::Executing] > b->time[Cause::Executing];
        });
        ranks.erase(ranks.begin() + static_cast<std::ptrdiff_t>((count + 1) / 2),
                    ranks.end() - static_cast<std::ptrdiff_t>(count / 2));
    }
    Table table{"lrrrrrrrr",
                {"rank", "executing", "communication", "for senders", "in collectives", "sends", "bytes", "on path",
                 "delayed others"}};
    const auto waited = [&](const Waiting& waiting) {
        return job.untimed_because.empty() ? format_duration(waiting.total_ns) : "-";
    };
    for (const RankSummary* rank : ranks) {
        table.rows.push_back(
            {std::to_string(rank->rank), format_duration(rank->time[Cause::Executing]),
             format_duration(rank->time[Cause::Communication]), waited(rank->waits.late_senders),
             waited(rank->waits.collectives), format_count(rank->sends), format_bytes(rank->bytes_sent),
             summary.path ? format_percent(ratio(summary.time_on_path_ns(*rank).value_or(0), summary.path->length_ns))
                          : "-",
             summary.delays ? format_duration(summary.caused_wait_ns(*rank).value_or(0)) : "-"});
    }
    return table;
}

}  // namespace taskscope
