#include <numeric>

#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

struct Balance {
    StrandId slowest;
    Ns mean_ns = 0;
};

bool is_loop(const TeamSegment& segment) { return segment.members > 1 && segment.shares.size() == segment.members; }

template <typename WeightOf>
Balance balance_of(const TeamSegment& segment, WeightOf weight_of) {
    Balance balance{segment.shares.front()};
    for (const StrandId share : segment.shares) {
        balance.mean_ns += weight_of(share);
        if (weight_of(share) > weight_of(balance.slowest)) balance.slowest = share;
    }
    balance.mean_ns /= segment.members;
    return balance;
}

}  // namespace

std::optional<Flaw> find_unbalanced_loop(const Observations& seen) {
    const Process& process = seen.process;
    const auto observed = [&](StrandId strand) { return process.strands.weight_ns(strand); };
    Column<LabelId, Ns> lost_ns(process.labels.size(), 0);
    Column<LabelId, Ns> mean_ns(process.labels.size(), 0);
    for (const TeamSegment& segment : seen.graph.segments) {
        if (!is_loop(segment)) continue;
        const Balance balance = balance_of(segment, observed);
        lost_ns[process.tasks.kernel[segment.team]] += observed(balance.slowest) - balance.mean_ns;
        mean_ns[process.tasks.kernel[segment.team]] += balance.mean_ns;
    }
    for (const LabelId each : lost_ns.ids()) {
        if (ratio(lost_ns[each], mean_ns[each]) < 0.1) lost_ns[each] = 0;
    }
    const LabelId region = largest_of(lost_ns);
    if (lost_ns[region] == 0) return std::nullopt;
    const auto others = std::count_if(lost_ns.begin(), lost_ns.end(), [](Ns time_ns) { return time_ns > 0; }) - 1;
    Heaviest<StrandId> stragglers;
    for (const TeamSegment& segment : seen.graph.segments) {
        if (!is_loop(segment) || process.tasks.kernel[segment.team] != region) continue;
        const Balance balance = balance_of(segment, observed);
        stragglers.add(observed(balance.slowest) - balance.mean_ns, balance.slowest);
    }
    const std::vector<StrandId> worst = stragglers.take();
    std::vector<Interval> intervals;
    intervals.reserve(worst.size());
    for (const StrandId strand : worst) intervals.push_back(process.strands.interval(strand));
    const Label& label = process.labels[region];
    return Flaw{
        .title = "A parallel loop is unbalanced",
        .evidence =
            fmt::format("In {}, the slowest thread takes {:.1f} times the mean while the others wait at the "
                        "barrier; the worst is {}.{}",
                        with_place(label, label.site), 1 + ratio(lost_ns[region], mean_ns[region]),
                        process.threads[process.thread_of(worst.front())].worker.value().name,
                        others > 0 ? fmt::format(" The gain includes {}.", count_of(others, "more such region")) : ""),
        .action = "Use schedule(dynamic) or schedule(guided), or split the iterations by their cost.",
        .source = label.site,
        .observed_ns = std::accumulate(lost_ns.begin(), lost_ns.end(), Ns{0}),
        .min_gain = 0.03,
        .change =
            [&seen, lost_ns](Costs& costs) {
                for (const TeamSegment& segment : seen.graph.segments) {
                    if (!is_loop(segment) || lost_ns[seen.process.tasks.kernel[segment.team]] == 0) continue;
                    const Ns even_ns =
                        balance_of(segment, [&](StrandId strand) { return costs.work_ns[strand]; }).mean_ns;
                    for (const StrandId share : segment.shares) costs.work_ns.set(share, even_ns);
                }
            },
        .intervals = std::move(intervals),
    };
}

}  // namespace taskscope
