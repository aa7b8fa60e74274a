#include "engine/findings/findings.hpp"
#include "engine/findings/rank_waits.hpp"
#include "engine/simulate/balance.hpp"

namespace taskscope {
namespace {

// The longest waits of the rank with least work, and the time by which it finished early.
std::vector<Interval> spare_time_of(const JobObservations& seen, const RankSummary& least) {
    Heaviest<Interval> longest;
    const auto add = [&](const Interval& spare) {
        longest.add(spare.duration_ns(), {spare.begin_ns - seen.origin_ns, spare.end_ns - seen.origin_ns});
    };
    for (const Waiting* waiting : {&least.waits.collectives, &least.waits.late_senders, &least.waits.late_receivers})
        std::ranges::for_each(waiting->longest, add);
    add({least.life.end_ns, seen.job.life().end_ns});
    return longest.take();
}

}  // namespace

std::optional<Flaw> find_rank_imbalance(const JobObservations& seen) {
    constexpr double kMinImbalance = 1.1;
    const JobSummary& job = seen.job;
    const auto load_ns = [](const RankSummary& rank) {
        return rank.useful_ns / static_cast<Ns>(std::max<std::size_t>(rank.workers, 1));
    };
    Ns total_ns = 0;
    std::size_t workers = 0;
    for (const RankSummary& rank : job.ranks) {
        // A rank that lost records would look idle.
        if (ratio(rank.time[Cause::Unknown], rank.time.sum()) > kMinUnconfirmedShare) return std::nullopt;
        total_ns += rank.useful_ns;
        workers += rank.workers;
    }
    const auto [least, most] = std::minmax_element(
        job.ranks.begin(), job.ranks.end(), [&](const auto& a, const auto& b) { return load_ns(a) < load_ns(b); });
    const Ns mean_ns = total_ns / static_cast<Ns>(std::max<std::size_t>(workers, 1));
    if (ratio(load_ns(*most), mean_ns) < kMinImbalance) return std::nullopt;
    return Flaw{
        .title = fmt::format("The ranks are out of balance: rank {} has the most work", most->rank),
        .evidence = fmt::format("It worked for {} per worker, which is {} more than the mean; rank {} worked for {}.{}",
                                format_duration(load_ns(*most)), share_of_run(job, load_ns(*most) - mean_ns),
                                least->rank, format_duration(load_ns(*least)), worst_delay(seen, most->rank)),
        .action = "Distribute the data so that each rank has the same work; if it has, check that rank's node.",
        .observed_ns = load_ns(*most) - mean_ns,
        .idealised = false,
        .min_gain = kMinGainAcrossRanks,
        .run_change = balance_ranks,
        .intervals = spare_time_of(seen, *least)};
}

}  // namespace taskscope
