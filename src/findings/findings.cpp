#include "findings/findings.hpp"

#include <mutex>

#include "base/parallel.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kCombined = 3;
// Without a simulation to confirm it, a flaw has to be plain to see.
constexpr double kMinUnconfirmedShare = 0.05;

std::vector<Flaw> detect_flaws(const Observations& seen) {
    constexpr std::array kRules{find_oversubscription,  find_slow_submission,    find_tiny_tasks, find_serial_section,
                                find_needless_waits,    find_unbalanced_loop,    find_outliers,   find_slow_worker,
                                find_exposed_transfers, find_late_critical_tasks};
    std::array<std::optional<Flaw>, kRules.size()> found;
    parallel_for(kRules.size(), [&](std::size_t i) { found[i] = kRules[i](seen); });
    std::vector<Flaw> flaws;
    for (std::optional<Flaw>& flaw : found) {
        if (flaw && (flaw->distorts || seen.share_of_run(flaw->observed_ns) >= flaw->min_gain / 2))
            flaws.push_back(std::move(*flaw));
    }
    if (std::optional<Flaw> path = find_dominant_critical_path(seen, flaws)) flaws.push_back(std::move(*path));
    // Threads that lack a core look slow, uneven and costly to dispatch to.
    if (!flaws.empty() && flaws.front().distorts) {
        std::erase_if(flaws, [](const Flaw& flaw) { return flaw.id == "outliers" || flaw.id == "slow-worker"; });
    }
    std::stable_sort(flaws.begin(), flaws.end(), [](const Flaw& a, const Flaw& b) {
        return std::pair(a.distorts, a.observed_ns) > std::pair(b.distorts, b.observed_ns);
    });
    return flaws;
}

class GainSimulator {
public:
    GainSimulator(const TrustedReplay& replay, bool all_policies)
        : replay_(replay), baselines_(all_policies ? kAllSchedulings.size() : 1) {
        baselines_.front() = replay.baseline.simulated_ns;
    }

    std::optional<Ns> gain_ns(const Change& change) const {
        Costs costs = replay_.model.observed;
        change(costs);
        return gain_under(0, costs);
    }

    // Only a flaw that is worth something under the recorded policy is tried under the others.
    std::optional<Gain> gain(const Flaw& flaw, Ns threshold_ns) {
        Costs costs = replay_.model.observed;
        flaw.change(costs);
        const std::optional<Ns> recorded_ns = gain_under(0, costs);
        if (!recorded_ns) return std::nullopt;
        Gain gain{*recorded_ns, *recorded_ns, *recorded_ns};
        if (*recorded_ns < threshold_ns || costs.scheduling != Scheduling::Recorded) return gain;
        std::call_once(baselines_known_, [&] { simulate_baselines(); });
        for (std::size_t policy = 1; policy < baselines_.size(); ++policy) {
            costs.scheduling = kAllSchedulings[policy];
            const Ns other_ns = gain_under(policy, costs).value_or(*recorded_ns);
            gain = {gain.recorded_ns, std::min(gain.low_ns, other_ns), std::max(gain.high_ns, other_ns)};
        }
        return gain;
    }

private:
    void simulate_baselines() {
        if (baselines_.size() == 1) return;
        Costs costs = replay_.model.observed;
        for (std::size_t policy = 1; policy < baselines_.size(); ++policy) {
            costs.scheduling = kAllSchedulings[policy];
            baselines_[policy] = simulate(replay_.model, costs);
        }
    }

    std::optional<Ns> gain_under(std::size_t policy, const Costs& costs) const {
        const std::optional<Ns> baseline_ns = baselines_[policy];
        const std::optional<Ns> changed_ns = baseline_ns ? simulate(replay_.model, costs) : std::nullopt;
        if (!baseline_ns || !changed_ns) return std::nullopt;
        return std::max<Ns>(0, scaled(replay_.model.process.duration_ns, 1 - ratio(*changed_ns, *baseline_ns)));
    }

    const TrustedReplay& replay_;
    std::vector<std::optional<Ns>> baselines_;
    std::once_flag baselines_known_;
};

std::optional<LabelId> busiest_kernel(const Process& process) {
    Column<LabelId, Ns> totals(process.labels.size(), 0);
    for (const StrandId strand : process.strands.ids()) {
        const TaskId task = process.strands.task[strand];
        const TaskKind kind = process.tasks.kind[task];
        if (kind == TaskKind::Explicit || kind == TaskKind::Member)
            totals[process.tasks.kernel[task]] += process.strands.weight_ns(strand);
    }
    const LabelId kernel = largest_of(totals);
    return totals[kernel] > 0 ? std::optional(kernel) : std::nullopt;
}

void simulate_gains(const Observations& seen, const TrustedReplay& replay, bool thorough, Findings& findings) {
    std::vector<Finding>& ranked = findings.ranked;
    GainSimulator simulator(replay, thorough);
    const auto threshold_ns = [&](const Flaw& flaw) {
        return scaled(seen.process.duration_ns, std::max(flaw.min_gain, replay.baseline.error));
    };
    if (!thorough) {
        std::erase_if(ranked,
                      [&](const Finding& f) { return !f.flaw.distorts && f.flaw.observed_ns < threshold_ns(f.flaw); });
        if (ranked.size() > kCombined) ranked.resize(kCombined);
    }
    parallel_for(ranked.size(),
                 [&](std::size_t i) { ranked[i].gain = simulator.gain(ranked[i].flaw, threshold_ns(ranked[i].flaw)); });
    for (Finding& finding : ranked) {
        if (finding.gain && finding.gain->recorded_ns < threshold_ns(finding.flaw)) finding.gain.reset();
    }
    std::erase_if(ranked, [](const Finding& finding) { return !finding.gain && !finding.flaw.distorts; });
    const auto rank = [](const Finding& f) { return std::pair(f.flaw.distorts, f.gain ? f.gain->low_ns : 0); };
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](const Finding& a, const Finding& b) { return rank(a) > rank(b); });
    if (ranked.size() < 2) return;
    findings.combined_gain_ns = simulator.gain_ns([&](Costs& costs) {
        for (std::size_t i = 0; i < std::min(kCombined, ranked.size()); ++i) ranked[i].flaw.change(costs);
    });
}

}  // namespace

Findings rank_findings(const Observations& seen, const TrustedReplay* replay, bool thorough) {
    Findings findings;
    for (Flaw& flaw : detect_flaws(seen)) findings.ranked.push_back({std::move(flaw)});
    if (replay != nullptr) {
        const auto tasks = static_cast<std::size_t>(
            std::count(seen.process.tasks.kind.begin(), seen.process.tasks.kind.end(), TaskKind::Explicit));
        simulate_gains(seen, *replay, thorough || tasks <= kThoroughTaskLimit, findings);
    } else {
        std::erase_if(findings.ranked, [&](const Finding& f) {
            return !f.flaw.distorts && seen.share_of_run(f.flaw.observed_ns) < kMinUnconfirmedShare;
        });
    }
    // They refer to `seen`, which the findings outlive.
    for (Finding& finding : findings.ranked) finding.flaw.change = nullptr;
    const std::optional<LabelId> kernel = findings.ranked.empty() ? busiest_kernel(seen.process) : std::nullopt;
    if (!kernel) return findings;
    KernelAdvice advice{*kernel};
    if (replay != nullptr) {
        advice.gain_ns = GainSimulator(*replay, false).gain_ns([&](Costs& costs) {
            speed_up_kernel(replay->model, costs, *kernel, 2);
        });
    }
    findings.advice = advice;
    return findings;
}

}  // namespace taskscope
