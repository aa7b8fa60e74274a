#include "engine/findings/findings.hpp"

#include <deque>

#include "base/lazy.hpp"
#include "base/parallel.hpp"
#include "engine/findings/registry.hpp"
#include "trace/model/matching.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kCombined = 3;
constexpr double kMinorShare = 0.25;

// One rule's flaws in all processes, which are mended together.
struct Candidate {
    const Rule* rule;
    Finding finding;
    std::vector<std::pair<std::size_t, Change>> changes;  // by part
    bool tried = false;

    const Flaw& flaw() const { return finding.flaw; }

    void apply(const RunModel& model, RunCosts& costs) const {
        for (const auto& [part, change] : changes) change(costs.parts[part]);
        if (flaw().run_change) flaw().run_change(model, costs);
    }
};

class Detector {
public:
    explicit Detector(const RunObservations& seen) : seen_(seen), by_process_(seen.processes.size()) {}

    void detect_local_flaws(std::vector<Candidate>& candidates) {
        std::vector<std::vector<std::optional<Flaw>>> found(kRules.size());
        parallel_for(kRules.size(), [&](std::size_t i) {
            if (kRules[i].in_process != nullptr) found[i] = in_each_process(kRules[i]);
        });
        for (std::size_t i = 0; i < kRules.size(); ++i) {
            add(kRules[i], std::move(found[i]), candidates);
            std::optional<Flaw> flaw =
                kRules[i].in_job != nullptr && seen_.job ? kRules[i].in_job(*seen_.job) : std::nullopt;
            if (!flaw) continue;
            flaw->id = kRules[i].id;
            candidates.push_back({&kRules[i], {std::move(*flaw), seen_.main}});
        }
    }

    void detect_path_flaws(std::vector<Candidate>& candidates) {
        for (const Rule& rule : kRules) {
            if (rule.on_path != nullptr) add(rule, in_each_process(rule), candidates);
        }
    }

    // No flaw on a path has a larger `observed_ns`.
    Ns path_flaw_limit_ns() const {
        Ns limit_ns = 0;
        for (const Observations& own : seen_.processes)
            limit_ns +=
                std::max(own.time.total[Cause::Dependencies] / static_cast<Ns>(own.workers), own.work.task_span_ns / 2);
        return limit_ns;
    }

private:
    std::vector<std::optional<Flaw>> in_each_process(const Rule& rule) const {
        std::vector<std::optional<Flaw>> found(seen_.processes.size());
        parallel_for(found.size(), [&](std::size_t i) {
            const Observations& own = seen_.processes[i];
            if (rule.needs_runtime && !has_workers_to_vary(own.process)) return;
            std::optional<Flaw> flaw =
                rule.in_process != nullptr ? rule.in_process(own) : rule.on_path(own, by_process_[i]);
            if (flaw && (flaw->distorts || own.share_of_run(flaw->observed_ns) >= flaw->min_gain / 2))
                found[i] = std::move(flaw);
        });
        return found;
    }

    void add(const Rule& rule, std::vector<std::optional<Flaw>> found, std::vector<Candidate>& candidates) {
        Candidate candidate{&rule};
        const Observations* plainest = nullptr;
        double all_observed_ns = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
            std::optional<Flaw>& flaw = found[i];
            if (!flaw) continue;
            candidate.changes.emplace_back(i, flaw->change);
            all_observed_ns += static_cast<double>(flaw->observed_ns);
            if (plainest == nullptr || flaw->observed_ns > candidate.flaw().observed_ns) {
                plainest = &seen_.processes[i];
                candidate.finding.flaw = *flaw;
            }
            by_process_[i].push_back(std::move(*flaw));
        }
        if (plainest == nullptr) return;
        Flaw& flaw = candidate.finding.flaw;
        flaw.id = rule.id;
        const Process& process = plainest->process;
        candidate.finding.process = static_cast<std::size_t>(&process - plainest->trace.processes.data());
        if (found.size() > 1) {
            double lives_ns = 0;
            for (const Observations& own : seen_.processes) lives_ns += static_cast<double>(own.process.duration_ns);
            flaw.observed_ns = std::max(flaw.observed_ns, scaled(seen_.wall_ns, ratio(all_observed_ns, lives_ns)));
            const std::size_t others = candidate.changes.size() - 1;
            flaw.evidence += fmt::format(
                " That is {}{}.",
                is_rank(process) ? fmt::format("rank {}", process.rank.value_or(0))
                                 : fmt::format("process {}", candidate.finding.process),
                others > 0 ? fmt::format("; {} more {} the same flaw", others, others == 1 ? "has" : "have") : "");
        }
        candidates.push_back(std::move(candidate));
    }

    const RunObservations& seen_;
    std::vector<std::vector<Flaw>> by_process_;
};

template <typename AccountsFor>
void drop_symptoms(std::vector<Candidate>& candidates, AccountsFor accounts_for) {
    std::vector<const Rule*> symptoms;
    for (const Candidate& cause : candidates) {
        for (const Candidate& other : candidates) {
            const auto& explains = cause.rule->explains;
            if (std::find(explains.begin(), explains.end(), other.rule->id) != explains.end() &&
                (cause.flaw().distorts || accounts_for(cause, other)))
                symptoms.push_back(other.rule);
        }
    }
    std::erase_if(candidates, [&](const Candidate& c) {
        return std::find(symptoms.begin(), symptoms.end(), c.rule) != symptoms.end();
    });
}

std::pair<bool, Ns> merit_of(const Finding& finding) {
    return {finding.flaw.distorts, finding.gain ? finding.gain->low_ns : finding.flaw.observed_ns};
}

bool accounts_for_half(const Candidate& cause, const Candidate& symptom) {
    return 2 * merit_of(cause.finding).second >= merit_of(symptom.finding).second;
}

void sort_candidates(std::vector<Candidate>& candidates) {
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const Candidate& a, const Candidate& b) { return merit_of(a.finding) > merit_of(b.finding); });
}

class Trials {
public:
    Trials(const RunObservations& seen, bool all_policies) : seen_(seen), model_(*seen.model) {
        const bool has_policy = std::any_of(model_.parts.begin(), model_.parts.end(),
                                            [](const ReplayModel& m) { return m.has_queued_strands; });
        for (const Scheduling policy :
             std::span(kAllSchedulings).subspan(1, all_policies && has_policy ? kAllSchedulings.size() - 1 : 0))
            other_baselines_.emplace_back(
                [this, policy] { return simulate(model_, under(policy, model_.observed_costs())); });
    }

    std::optional<Ns> gain_ns(const RunCosts& costs) const { return gain_over(seen_.baseline.simulated_ns, costs); }

    // Only a flaw that is worth something under the recorded policy is tried under the others.
    void judge(Candidate& candidate) const {
        if (std::exchange(candidate.tried, true)) return;
        RunCosts costs = model_.observed_costs();
        candidate.apply(model_, costs);
        const std::optional<Ns> recorded_ns = gain_ns(costs);
        if (!recorded_ns ||
            ratio(*recorded_ns, seen_.wall_ns) < std::max(candidate.flaw().min_gain, seen_.baseline.error))
            return;
        Gain& gain = candidate.finding.gain.emplace(Gain{*recorded_ns, *recorded_ns, *recorded_ns});
        if (std::any_of(costs.parts.begin(), costs.parts.end(),
                        [](const Costs& own) { return own.scheduling != Scheduling::Recorded; }))
            return;
        for (std::size_t i = 0; i < other_baselines_.size(); ++i) {
            const Ns other_ns =
                gain_over(other_baselines_[i](), under(kAllSchedulings[i + 1], costs)).value_or(*recorded_ns);
            gain = {*recorded_ns, std::min(gain.low_ns, other_ns), std::max(gain.high_ns, other_ns)};
        }
    }

private:
    static RunCosts under(Scheduling policy, RunCosts costs) {
        for (Costs& own : costs.parts) own.scheduling = policy;
        return costs;
    }

    std::optional<Ns> gain_over(std::optional<Ns> baseline_ns, const RunCosts& costs) const {
        const std::optional<Ns> changed_ns = baseline_ns ? predicted_ns(model_, {*baseline_ns}, costs) : std::nullopt;
        return changed_ns ? std::optional(std::max<Ns>(0, seen_.wall_ns - *changed_ns)) : std::nullopt;
    }

    const RunObservations& seen_;
    const RunModel& model_;
    std::deque<Lazy<std::optional<Ns>>> other_baselines_;
};

std::optional<std::string> busiest_kernel(const RunObservations& seen) {
    std::map<std::string_view, Ns> busiest_of_each;
    for (const Observations& own : seen.processes) {
        const TaskTable& tasks = own.process.tasks;
        Column<LabelId, Ns> totals(own.process.labels.size(), 0);
        for (const TaskId task : tasks.ids()) {
            if (tasks.kind[task] == TaskKind::Explicit || tasks.kind[task] == TaskKind::Member)
                totals[tasks.kernel[task]] += tasks.own_ns[task];
        }
        if (const LabelId kernel = largest_of(totals); totals[kernel] > 0)
            busiest_of_each[own.process.labels[kernel].name] += totals[kernel];
    }
    const auto busiest = std::max_element(busiest_of_each.begin(), busiest_of_each.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
    return busiest != busiest_of_each.end() ? std::optional(std::string(busiest->first)) : std::nullopt;
}

void keep_plain_ones(const RunObservations& seen, Detector& detector, std::vector<Candidate>& candidates) {
    detector.detect_path_flaws(candidates);
    std::erase_if(candidates, [&](const Candidate& c) {
        return !c.flaw().distorts && ratio(c.flaw().observed_ns, seen.wall_ns) < kMinUnconfirmedShare;
    });
    drop_symptoms(candidates, accounts_for_half);
}

void keep_gainful_ones(const RunObservations& seen, const Trials& trials, bool thorough, Detector& detector,
                       std::vector<Candidate>& candidates) {
    drop_symptoms(candidates, [](const Candidate& /*cause*/, const Candidate& /*symptom*/) { return false; });
    sort_candidates(candidates);
    Ns minor_ns = 0;
    if (!thorough && !candidates.empty()) {
        trials.judge(candidates.front());
        minor_ns = scaled(candidates.front().finding.gain.value_or(Gain()).recorded_ns, kMinorShare);
    }
    if (detector.path_flaw_limit_ns() >= minor_ns) detector.detect_path_flaws(candidates);
    if (!thorough) {
        std::erase_if(candidates, [&](const Candidate& c) {
            return !c.tried && !c.flaw().distorts &&
                   c.flaw().observed_ns < std::max(minor_ns, scaled(seen.wall_ns, c.flaw().min_gain));
        });
        sort_candidates(candidates);
        if (candidates.size() > kCombined) candidates.resize(kCombined);
    }
    parallel_for(candidates.size(), [&](std::size_t i) { trials.judge(candidates[i]); });
    std::erase_if(candidates, [](const Candidate& c) { return !c.finding.gain && !c.flaw().distorts; });
    drop_symptoms(candidates, accounts_for_half);
}

}  // namespace

void sort_best_first(std::vector<Finding>& findings) {
    std::stable_sort(findings.begin(), findings.end(),
                     [](const Finding& a, const Finding& b) { return merit_of(a) > merit_of(b); });
}

Findings find_flaws(const RunObservations& seen, bool thorough) {
    std::size_t tasks = 0;
    for (const Observations& own : seen.processes)
        tasks += static_cast<std::size_t>(
            std::count(own.process.tasks.kind.begin(), own.process.tasks.kind.end(), TaskKind::Explicit));
    thorough = thorough || tasks <= kThoroughTaskLimit;
    Detector detector(seen);
    std::vector<Candidate> candidates;
    detector.detect_local_flaws(candidates);
    std::optional<Trials> trials;
    if (seen.model != nullptr) {
        keep_gainful_ones(seen, trials.emplace(seen, thorough), thorough, detector, candidates);
    } else {
        keep_plain_ones(seen, detector, candidates);
    }
    sort_candidates(candidates);

    Findings findings;
    if (const auto kernel = candidates.empty() ? busiest_kernel(seen) : std::nullopt) findings.advice = {*kernel};
    if (trials && (findings.advice || candidates.size() > 1)) {
        RunCosts costs = seen.model->observed_costs();
        for (const Candidate& candidate : std::span(candidates).first(std::min(kCombined, candidates.size())))
            candidate.apply(*seen.model, costs);
        if (findings.advice) speed_up(*seen.model, costs, findings.advice->kernel, 2);
        (findings.advice ? findings.advice->gain_ns : findings.combined_gain_ns) = trials->gain_ns(costs);
    }
    for (Candidate& candidate : candidates) {
        // They refer to `seen`, which the findings outlive.
        candidate.finding.flaw.change = nullptr;
        findings.ranked.push_back(std::move(candidate.finding));
    }
    return findings;
}

}  // namespace taskscope
