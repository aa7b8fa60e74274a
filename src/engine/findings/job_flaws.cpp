#include "engine/findings/job_flaws.hpp"

#include "base/text.hpp"

namespace taskscope {
namespace {

constexpr double kMinShareOfRun = 0.05;
constexpr double kMinImbalance = 1.1;

const RankSummary& longest_waiter(const JobSummary& job, Waiting RankWaits::*kind) {
    return *std::max_element(job.ranks.begin(), job.ranks.end(), [&](const RankSummary& a, const RankSummary& b) {
        return (a.waits.*kind).total_ns < (b.waits.*kind).total_ns;
    });
}

std::string share_of_run(const JobSummary& job, Ns time_ns) {
    return fmt::format("{} ({} of the run)", format_duration(time_ns),
                       format_percent(ratio(time_ns, job.life().duration_ns())));
}

std::string all_ranks_together(const JobSummary& job, Waiting RankWaits::*kind, Ns worst_ns) {
    if (ratio(job.total_ns(kind), worst_ns) < 1.1) return "";
    return fmt::format(" All ranks together waited {} like this.", format_duration(job.total_ns(kind)));
}

Flaw late_sender(const JobSummary& job) {
    const RankSummary& worst = longest_waiter(job, &RankWaits::late_senders);
    const Waiting& waiting = worst.waits.late_senders;
    return {.id = "late-sender",
            .title = fmt::format("Rank {} is a late sender", waiting.culprit),
            .evidence = fmt::format(
                "Rank {} waited {} for messages that had not been sent yet: {} for rank {}, and most with {}.{}",
                worst.rank, share_of_run(job, waiting.total_ns), format_duration(waiting.culprit_ns), waiting.culprit,
                waiting.place, all_ranks_together(job, &RankWaits::late_senders, waiting.total_ns)),
            .action = "Send as soon as the data is ready, or give the receiver other work to do before it waits.",
            .observed_ns = waiting.total_ns,
            .intervals = waiting.longest};
}

Flaw late_receiver(const JobSummary& job) {
    const RankSummary& worst = longest_waiter(job, &RankWaits::late_receivers);
    const Waiting& waiting = worst.waits.late_receivers;
    return {.id = "late-receiver",
            .title = fmt::format("Rank {} is a late receiver", waiting.culprit),
            .evidence = fmt::format(
                "Rank {}'s sends waited {} for their receives to be posted: {} for rank {}, and most with {}.{}",
                worst.rank, share_of_run(job, waiting.total_ns), format_duration(waiting.culprit_ns), waiting.culprit,
                waiting.place, all_ranks_together(job, &RankWaits::late_receivers, waiting.total_ns)),
            .action = "Post the receives earlier with MPI_Irecv, or use MPI_Isend and wait for it later.",
            .observed_ns = waiting.total_ns,
            .intervals = waiting.longest};
}

Flaw collective_waits(const JobSummary& job) {
    const RankSummary& worst = longest_waiter(job, &RankWaits::collectives);
    const Waiting& waiting = worst.waits.collectives;
    const Ns mean_ns = job.total_ns(&RankWaits::collectives) / static_cast<Ns>(job.ranks.size());
    return {.id = "collective-waits",
            .title = fmt::format("Ranks wait for each other in {}", waiting.place),
            .evidence = fmt::format("On average a rank waited {} in collectives for another to arrive. Rank {} waited "
                                    "longest, {}, of which {} for rank {}.",
                                    share_of_run(job, mean_ns), worst.rank, format_duration(waiting.total_ns),
                                    format_duration(waiting.culprit_ns), waiting.culprit),
            .action =
                "Even out the work before each collective, call it less often, or overlap it with work through its "
                "non-blocking form.",
            .observed_ns = mean_ns,
            .intervals = waiting.longest};
}

std::optional<Flaw> rank_imbalance(const JobSummary& job) {
    const auto load_ns = [](const RankSummary& rank) {
        return rank.time[Cause::Executing] / static_cast<Ns>(std::max<std::size_t>(rank.workers, 1));
    };
    Ns total_ns = 0;
    std::size_t workers = 0;
    for (const RankSummary& rank : job.ranks) {
        // A rank that lost records would look idle.
        if (ratio(rank.time[Cause::Unknown], rank.time.sum()) > kMinShareOfRun) return std::nullopt;
        total_ns += rank.time[Cause::Executing];
        workers += rank.workers;
    }
    const auto [least, most] = std::minmax_element(
        job.ranks.begin(), job.ranks.end(), [&](const auto& a, const auto& b) { return load_ns(a) < load_ns(b); });
    const Ns mean_ns = total_ns / static_cast<Ns>(std::max<std::size_t>(workers, 1));
    if (ratio(load_ns(*most), mean_ns) < kMinImbalance) return std::nullopt;
    return Flaw{.id = "rank-imbalance",
                .title = fmt::format("The ranks are out of balance: rank {} has the most work", most->rank),
                .evidence = fmt::format(
                    "It executed for {} per worker, which is {} more than the mean; rank {} executed for {}.",
                    format_duration(load_ns(*most)), share_of_run(job, load_ns(*most) - mean_ns), least->rank,
                    format_duration(load_ns(*least))),
                .action = "Distribute the data so that each rank has the same work; if it has, check that rank's node.",
                .observed_ns = load_ns(*most) - mean_ns};
}

}  // namespace

void add_job_findings(const JobSummary& job, const Process& main, Findings& findings) {
    if (job.ranks.size() < 2 || !job.unmatched_because.empty()) return;
    std::vector<Flaw> flaws{late_sender(job), late_receiver(job), collective_waits(job)};
    if (std::optional<Flaw> imbalance = rank_imbalance(job)) {
        // Where it accounts for most of the waiting at collectives, it is the cause, and comes first.
        if (2 * imbalance->observed_ns >= flaws.back().observed_ns)
            imbalance->observed_ns = std::max(imbalance->observed_ns, flaws.back().observed_ns);
        flaws.insert(flaws.end() - 1, std::move(*imbalance));
    }
    for (Flaw& flaw : flaws) {
        if (ratio(flaw.observed_ns, job.life().duration_ns()) < kMinShareOfRun) continue;
        for (Interval& interval : flaw.intervals)
            interval = {interval.begin_ns - main.origin_ns, interval.end_ns - main.origin_ns};
        const auto outweighed = [&](const Finding& other) {
            return !other.flaw.distorts &&
                   (other.gain ? other.gain->low_ns : other.flaw.observed_ns) < flaw.observed_ns;
        };
        const auto place = std::find_if(findings.ranked.begin(), findings.ranked.end(), outweighed);
        findings.ranked.insert(place, {std::move(flaw)});
        findings.combined_gain_ns.reset();
        findings.advice.reset();
    }
}

}  // namespace taskscope
