#include "engine/findings/rank_waits.hpp"

#include "engine/findings/findings.hpp"
#include "engine/findings/registry.hpp"

namespace taskscope {
namespace {

// Null unless it waited for a twentieth of the run.
const RankSummary* longest_waiter(const JobSummary& job, Waiting RankWaits::*kind) {
    const RankSummary& worst =
        *std::max_element(job.ranks.begin(), job.ranks.end(), [&](const RankSummary& a, const RankSummary& b) {
            return (a.waits.*kind).total_ns < (b.waits.*kind).total_ns;
        });
    return ratio((worst.waits.*kind).total_ns, job.life().duration_ns()) >= kMinUnconfirmedShare ? &worst : nullptr;
}

std::string all_ranks_together(const JobSummary& job, Waiting RankWaits::*kind, Ns worst_ns) {
    if (ratio(job.total_ns(kind), worst_ns) < 1.1) return "";
    return fmt::format(" All ranks together waited {} like this.", format_duration(job.total_ns(kind)));
}

// The gain is that of not having to wait along those links.
Flaw of_waiting(Flaw flaw, const JobObservations& seen, const Waiting& waiting, std::vector<LinkKind> links) {
    flaw.min_gain = kMinGainAcrossRanks;
    flaw.run_change = [links = std::move(links)](const RunModel& /*model*/, RunCosts& costs) {
        costs.dropped_links.insert(costs.dropped_links.end(), links.begin(), links.end());
    };
    for (const Interval& interval : waiting.longest)
        flaw.intervals.push_back({interval.begin_ns - seen.origin_ns, interval.end_ns - seen.origin_ns});
    return flaw;
}

}  // namespace

std::optional<Flaw> find_late_sender(const JobObservations& seen) {
    const RankSummary* worst = longest_waiter(seen.job, &RankWaits::late_senders);
    if (worst == nullptr) return std::nullopt;
    const Waiting& waiting = worst->waits.late_senders;
    return of_waiting(
        {.title = fmt::format("Rank {} is a late sender", waiting.culprit),
         .evidence = fmt::format(
             "Rank {} waited {} for messages that had not been sent yet: {} for rank {}, and most with {}.{}{}",
             worst->rank, share_of_run(seen.job, waiting.total_ns), format_duration(waiting.culprit_ns),
             waiting.culprit, waiting.place, all_ranks_together(seen.job, &RankWaits::late_senders, waiting.total_ns),
             worst_delay(seen)),
         .action = "Send as soon as the data is ready, or give the receiver other work to do before it waits.",
         .observed_ns = waiting.total_ns},
        seen, waiting, {LinkKind::Message, LinkKind::LateReceiver});
}

std::optional<Flaw> find_late_receiver(const JobObservations& seen) {
    const RankSummary* worst = longest_waiter(seen.job, &RankWaits::late_receivers);
    if (worst == nullptr) return std::nullopt;
    const Waiting& waiting = worst->waits.late_receivers;
    return of_waiting(
        {.title = fmt::format("Rank {} is a late receiver", waiting.culprit),
         .evidence = fmt::format(
             "Rank {}'s sends waited {} for their receives to be posted: {} for rank {}, and most with {}.{}{}",
             worst->rank, share_of_run(seen.job, waiting.total_ns), format_duration(waiting.culprit_ns),
             waiting.culprit, waiting.place, all_ranks_together(seen.job, &RankWaits::late_receivers, waiting.total_ns),
             worst_delay(seen)),
         .action = "Post each receive before the work that now precedes it, or let the sender go on and complete its "
                   "send later.",
         .observed_ns = waiting.total_ns},
        seen, waiting, {LinkKind::LateReceiver});
}

std::optional<Flaw> find_collective_waits(const JobObservations& seen) {
    const RankSummary* worst = longest_waiter(seen.job, &RankWaits::collectives);
    if (worst == nullptr) return std::nullopt;
    const Waiting& waiting = worst->waits.collectives;
    const Ns mean_ns = seen.job.total_ns(&RankWaits::collectives) / static_cast<Ns>(seen.job.ranks.size());
    return of_waiting(
        {.title = fmt::format("Ranks wait for each other in {}", waiting.place),
         .evidence = fmt::format("On average a rank waited {} in collectives for another to arrive. Rank {} waited "
                                 "longest, {}, of which {} for rank {}.{}",
                                 share_of_run(seen.job, mean_ns), worst->rank, format_duration(waiting.total_ns),
                                 format_duration(waiting.culprit_ns), waiting.culprit, worst_delay(seen)),
         .action = "Even out the work before each collective, call it less often, or overlap it with work through its "
                   "non-blocking form.",
         .observed_ns = mean_ns},
        seen, waiting, {LinkKind::Collective, LinkKind::LateMember});
}

}  // namespace taskscope
