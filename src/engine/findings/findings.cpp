#include "engine/findings/findings.hpp"

#include <mutex>
#include <utility>

#include "base/parallel.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kCombined = 3;
// Of the first flaw's gain. A flaw that touches less time can wait until that one is mended.
constexpr double kMinorShare = 0.25;
// Without a simulation to confirm it, a flaw has to be plain to see.
constexpr double kMinUnconfirmedShare = 0.05;

void add_flaw(const Observations& seen, std::optional<Flaw> flaw, std::vector<Flaw>& flaws) {
    if (flaw && (flaw->distorts || seen.share_of_run(flaw->observed_ns) >= flaw->min_gain / 2))
        flaws.push_back(std::move(*flaw));
}

std::vector<Flaw> detect_local_flaws(const Observations& seen) {
    constexpr std::array kRules{find_oversubscription, find_slow_submission, find_tiny_tasks,
                                find_serial_section,   find_needless_waits,  find_unbalanced_loop,
                                find_outliers,         find_slow_worker,     find_exposed_transfers};
    std::array<std::optional<Flaw>, kRules.size()> found;
    parallel_for(kRules.size(), [&](std::size_t i) { found[i] = kRules[i](seen); });
    std::vector<Flaw> flaws;
    for (std::optional<Flaw>& flaw : found) add_flaw(seen, std::move(flaw), flaws);
    return flaws;
}

// These rules walk the whole graph, several times.
void add_path_flaws(const Observations& seen, std::vector<Flaw>& flaws) {
    add_flaw(seen, find_late_critical_tasks(seen), flaws);
    if (std::optional<Flaw> path = find_dominant_critical_path(seen, flaws)) flaws.push_back(std::move(*path));
}

// Neither of those flaws has a larger `observed_ns`.
Ns path_flaw_limit_ns(const Observations& seen) {
    return std::max(seen.time.total[Cause::Dependencies] / static_cast<Ns>(seen.workers), seen.work.task_span_ns / 2);
}

// The most promising comes first.
std::vector<const Flaw*> in_order(const std::vector<Flaw>& flaws) {
    // Threads that lack a core look slow, uneven and costly to dispatch to.
    const bool distorted = !flaws.empty() && flaws.front().distorts;
    std::vector<const Flaw*> ordered;
    for (const Flaw& flaw : flaws) {
        if (!distorted || (flaw.id != "outliers" && flaw.id != "slow-worker")) ordered.push_back(&flaw);
    }
    std::stable_sort(ordered.begin(), ordered.end(), [](const Flaw* a, const Flaw* b) {
        return std::pair(a->distorts, a->observed_ns) > std::pair(b->distorts, b->observed_ns);
    });
    return ordered;
}

std::optional<Ns> simulate_with(const ReplayModel& model, const Change& change, const std::stop_token& stop = {}) {
    if (stop.stop_requested()) return std::nullopt;
    Costs costs = model.observed;
    change(costs);
    return simulate(model, costs, stop);
}

class Gains {
public:
    Gains(const ReplayModel& model, const Baseline& baseline, bool all_policies)
        : model_(model), baselines_(all_policies ? kAllSchedulings.size() : 1) {
        baselines_.front() = baseline.simulated_ns;
    }

    std::optional<Ns> gain_ns(std::optional<Ns> changed_ns, std::size_t policy = 0) const {
        const std::optional<Ns> baseline_ns = baselines_[policy];
        if (!baseline_ns || !changed_ns) return std::nullopt;
        return std::max<Ns>(0, scaled(model_.process.duration_ns, 1 - ratio(*changed_ns, *baseline_ns)));
    }

    Gain over_policies(const Flaw& flaw, Ns recorded_ns) {
        Gain gain{recorded_ns, recorded_ns, recorded_ns};
        if (baselines_.size() == 1) return gain;
        Costs costs = model_.observed;
        flaw.change(costs);
        if (costs.scheduling != Scheduling::Recorded) return gain;
        std::call_once(baselines_known_, [&] {
            for (std::size_t policy = 1; policy < baselines_.size(); ++policy)
                baselines_[policy] =
                    simulate_with(model_, [&](Costs& unchanged) { unchanged.scheduling = kAllSchedulings[policy]; });
        });
        for (std::size_t policy = 1; policy < baselines_.size(); ++policy) {
            costs.scheduling = kAllSchedulings[policy];
            const Ns other_ns = gain_ns(simulate(model_, costs), policy).value_or(recorded_ns);
            gain = {recorded_ns, std::min(gain.low_ns, other_ns), std::max(gain.high_ns, other_ns)};
        }
        return gain;
    }

private:
    const ReplayModel& model_;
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

class Ranking {
public:
    Ranking(const Observations& seen, bool thorough) : seen_(seen) {
        const auto& kinds = seen.process.tasks.kind;
        thorough_ = thorough || static_cast<std::size_t>(std::count(kinds.begin(), kinds.end(), TaskKind::Explicit)) <=
                                    kThoroughTaskLimit;
    }

    // Where one flaw dwarfs whatever the paths could show, they wait until its gain is known.
    void detect() {
        flaws_ = detect_local_flaws(seen_);
        choose_trials();
        if (thorough_ || trials_.empty() ||
            scaled(trials_.front()->observed_ns, kMinorShare) <= path_flaw_limit_ns(seen_))
            examine_paths();
    }

    // The first what-if does not wait to learn whether the baseline can be trusted: it usually can.
    void try_first(const ReplayModel& model, const std::stop_token& distrusted) {
        if (trials_.empty()) return simulate_faster_kernel(model);
        first_changed_ns_ = simulate_with(model, trials_.front()->change, distrusted);
    }

    Findings by_gain(const ReplayModel& model, const Baseline& baseline) {
        Gains gains(model, baseline, thorough_);
        if (!thorough_ && !trials_.empty()) {
            const Ns minor_ns = scaled(gains.gain_ns(first_changed_ns_).value_or(0), kMinorShare);
            if (path_flaw_limit_ns(seen_) >= minor_ns) examine_paths();
            while (trials_.size() > 1 && trials_.back()->observed_ns < minor_ns) trials_.pop_back();
        }
        Findings findings{std::vector<Finding>(trials_.size())};
        std::vector<Finding>& ranked = findings.ranked;
        const auto judge = [&](std::size_t i) {
            const Flaw* const flaw = trials_[i];
            const std::optional<Ns> gain_ns =
                gains.gain_ns(i == 0 ? first_changed_ns_ : simulate_with(model, flaw->change));
            ranked[i].flaw = *flaw;
            // Only a flaw that is worth something under the recorded policy is tried under the others.
            if (gain_ns && seen_.share_of_run(*gain_ns) >= std::max(flaw->min_gain, baseline.error))
                ranked[i].gain = gains.over_policies(*flaw, *gain_ns);
        };
        const auto gain_of = [&](const std::vector<const Flaw*>& together) {
            return gains.gain_ns(simulate_with(model, [&](Costs& costs) {
                for (const Flaw* flaw : together) flaw->change(costs);
            }));
        };
        // Of two flaws, only the second is left to simulate. Meanwhile the other core can try both together.
        const bool guesses = !thorough_ && trials_.size() == 2;
        std::optional<Ns> guessed_gain_ns;
        in_parallel([&] { parallel_for(trials_.size(), judge); },
                    [&] {
                        if (guesses) guessed_gain_ns = gain_of({trials_[0], trials_[1]});
                    });
        std::erase_if(ranked, [](const Finding& finding) { return !finding.gain && !finding.flaw.distorts; });
        const auto rank = [](const Finding& f) { return std::pair(f.flaw.distorts, f.gain ? f.gain->low_ns : 0); };
        std::stable_sort(ranked.begin(), ranked.end(),
                         [&](const Finding& a, const Finding& b) { return rank(a) > rank(b); });
        std::vector<const Flaw*> first_ones;
        for (std::size_t i = 0; i < std::min(kCombined, ranked.size()); ++i) first_ones.push_back(&ranked[i].flaw);
        if (ranked.size() >= 2) findings.combined_gain_ns = guesses ? guessed_gain_ns : gain_of(first_ones);
        if (ranked.empty() && !trials_.empty()) simulate_faster_kernel(model);
        if (ranked.empty() && kernel_) findings.advice = {*kernel_, gains.gain_ns(with_faster_kernel_ns_)};
        return findings;
    }

    Findings by_observed_time() {
        examine_paths();
        Findings findings;
        for (const Flaw* flaw : in_order(flaws_)) {
            if (flaw->distorts || seen_.share_of_run(flaw->observed_ns) >= kMinUnconfirmedShare)
                findings.ranked.push_back({*flaw});
        }
        if (const auto kernel = findings.ranked.empty() ? busiest_kernel(seen_.process) : std::nullopt)
            findings.advice = {*kernel};
        return findings;
    }

private:
    void choose_trials() {
        trials_ = in_order(flaws_);
        std::erase_if(trials_, [&](const Flaw* flaw) {
            return !thorough_ && !flaw->distorts && seen_.share_of_run(flaw->observed_ns) < flaw->min_gain;
        });
        if (!thorough_ && trials_.size() > kCombined) trials_.resize(kCombined);
    }

    void examine_paths() {
        if (std::exchange(paths_examined_, true)) return;
        add_path_flaws(seen_, flaws_);
        choose_trials();
    }

    void simulate_faster_kernel(const ReplayModel& model) {
        kernel_ = busiest_kernel(seen_.process);
        if (!kernel_) return;
        with_faster_kernel_ns_ =
            simulate_with(model, [&, kernel = *kernel_](Costs& costs) { speed_up_kernel(model, costs, kernel, 2); });
    }

    const Observations& seen_;
    std::vector<Flaw> flaws_;
    bool thorough_ = false;
    bool paths_examined_ = false;
    std::vector<const Flaw*> trials_;
    std::optional<Ns> first_changed_ns_;
    std::optional<LabelId> kernel_;
    std::optional<Ns> with_faster_kernel_ns_;
};

}  // namespace

Findings rank_findings(const Observations& seen, const ReplayModel* model, Available<Baseline>& baseline, bool thorough,
                       const std::function<void()>& meanwhile) {
    Ranking ranking(seen, thorough);
    std::stop_source distrusted;
    const auto detect = [&] {
        ranking.detect();
        if (model != nullptr) ranking.try_first(*model, distrusted.get_token());
    };
    const auto replay = [&] {
        if (model != nullptr) baseline = replay_baseline(*model);
        if (model == nullptr || !baseline || !baseline->trusted()) distrusted.request_stop();
    };
    in_parallel(detect, replay, meanwhile);
    Findings findings = distrusted.stop_requested() ? ranking.by_observed_time() : ranking.by_gain(*model, *baseline);
    // They refer to `seen`, which the findings outlive.
    for (Finding& finding : findings.ranked) finding.flaw.change = nullptr;
    return findings;
}

}  // namespace taskscope
