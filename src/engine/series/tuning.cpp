#include "engine/series/tuning.hpp"

#include <random>

#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

constexpr double kLeastGain = 0.02;
constexpr double kPromisingGain = 0.03;
constexpr double kPlainGain = 0.2;
constexpr double kFalseClaims = 0.01;
constexpr Ns kLeastPairs = 3;
constexpr Ns kMostPairs = 20;
constexpr Ns kEnoughPairs = 8;
constexpr double kShareForConfirming = 0.4;
// A run that takes so much longer than the baseline has lost, or hangs.
constexpr Ns kPatience = 3;
constexpr Ns kLeastLimitNs = 2'000'000'000;

double median_ns_of(const std::vector<Ns>& times_ns) { return median_of({times_ns.begin(), times_ns.end()}); }

class Tuner {
public:
    Tuner(const TuningBench& bench, Ns first_ns) : bench_(bench), budget_ns_(bench.left_ns() + first_ns) {
        result_.baseline_ns = first_ns;
    }

    Tuning tune(const std::vector<Knob>& knobs) {
        if (has_time_for(2)) {
            best_ns_.assign(1, run_baseline());
            if (has_time_for(10)) best_ns_.push_back(run_baseline());
            result_.baseline_ns = std::llrint(median_ns_of(best_ns_));
        }
        for (const Knob& knob : knobs) turn(knob);
        if (result_.tried.empty() && !knobs.empty())
            result_.needed_budget_ns = result_.baseline_ns * (2 * kEnoughPairs + 2 * static_cast<Ns>(knobs.size()));
        result_.best_ns = result_.baseline_ns;
        if (!result_.candidate.empty()) confirm();
        return result_;
    }

private:
    Ns best_ns() const { return best_ns_.empty() ? result_.baseline_ns : std::llrint(median_ns_of(best_ns_)); }
    Ns pair_ns() const { return result_.baseline_ns + best_ns() + 2 * overhead_ns_; }

    bool has_time_for(Ns runs) const {
        const Ns reserved_ns =
            std::clamp(scaled(budget_ns_, kShareForConfirming), kLeastPairs * pair_ns(), kEnoughPairs * pair_ns());
        return bench_.left_ns() - runs * (best_ns() + overhead_ns_) >= reserved_ns;
    }

    Available<Ns> run(const Setting& setting) {
        ++result_.runs;
        const Ns before_ns = bench_.left_ns();
        const Ns limit_ns = std::max(kLeastLimitNs, kPatience * result_.baseline_ns);
        Available<Ns> time_ns = bench_.run(setting, setting.empty() ? std::nullopt : std::optional(limit_ns));
        if (time_ns) overhead_ns_ = std::max<Ns>(0, before_ns - bench_.left_ns() - *time_ns);
        return time_ns;
    }

    Ns run_baseline() {
        const Available<Ns> time_ns = run({});
        if (!time_ns) throw InputError("with nothing changed, {}", time_ns.because());
        return *time_ns;
    }

    bool run_again(Trial& trial) {
        const Available<Ns> time_ns = run(trial.setting);
        time_ns ? trial.times_ns.push_back(*time_ns) : static_cast<void>(trial.rejected = time_ns.because());
        return static_cast<bool>(time_ns);
    }

    double gain_of(const Trial& trial) const { return 1 - median_ns_of(trial.times_ns) / median_ns_of(best_ns_); }

    // A small gain has to show again, in turns with the best so far, or the line would fill up with lucky settings.
    bool wins(Trial& trial) {
        if (!run_again(trial)) return false;
        for (int again = 0; again < 2 && gain_of(trial) >= kPromisingGain; ++again) {
            if (!has_time_for(2)) return result_.candidate.empty() || gain_of(trial) >= kPlainGain;
            const Available<Ns> rival_ns = run(result_.candidate);
            if (rival_ns) best_ns_.push_back(*rival_ns);
            if (!run_again(trial)) return false;
            if (gain_of(trial) >= kPlainGain) break;
        }
        return gain_of(trial) >= kPromisingGain && std::ranges::max(trial.times_ns) < best_ns() &&
               std::ranges::min(trial.times_ns) < std::ranges::min(best_ns_);
    }

    void turn(const Knob& knob) {
        const Setting chosen = result_.candidate;
        for (Setting setting : knob.choices) {
            if (best_ns_.empty() || !has_time_for(1)) return result_.untried.push_back(knob.name);
            setting.insert(chosen.begin(), chosen.end());
            Trial& trial = result_.tried.emplace_back(Trial{knob.name, setting});
            if (!wins(trial)) continue;
            result_.candidate = setting;
            best_ns_ = trial.times_ns;
        }
    }

    // The search's own runs are biased by the choice. The number of pairs is fixed first, so luck cannot pick the end.
    void confirm() {
        Trial trial{"confirmation", result_.candidate};
        std::vector<Ns> baseline_ns;
        std::vector<double> gains;
        const auto pairs = static_cast<std::size_t>(std::clamp(bench_.left_ns() / pair_ns(), kLeastPairs, kMostPairs));
        std::random_device coin;
        while (gains.size() < pairs && (gains.size() < kLeastPairs || bench_.left_ns() > 0)) {
            const bool baseline_first = coin() % 2 == 0;
            if (baseline_first) baseline_ns.push_back(run_baseline());
            if (!run_again(trial)) return result_.tried.push_back(trial);
            if (!baseline_first) baseline_ns.push_back(run_baseline());
            gains.push_back(std::log(ratio(baseline_ns.back(), trial.times_ns.back())));
        }
        const Estimate estimate = estimate_mean(gains);
        result_.pairs = gains.size();
        result_.gain = 1 - median_ns_of(trial.times_ns) / median_ns_of(baseline_ns);
        result_.least_gain = -std::expm1(-estimate.lower_bound(1 - kFalseClaims));
        result_.confirmed = result_.least_gain > 0 && result_.gain >= kLeastGain;
        result_.baseline_ns = std::llrint(median_ns_of(baseline_ns));
        result_.best_ns = result_.confirmed ? std::llrint(median_ns_of(trial.times_ns)) : result_.baseline_ns;
    }

    const TuningBench& bench_;
    Ns budget_ns_;
    Ns overhead_ns_ = 0;       // of each run: its check
    std::vector<Ns> best_ns_;  // the runs of the candidate
    Tuning result_;
};

}  // namespace

Tuning tune(const std::vector<Knob>& knobs, const TuningBench& bench, Ns first_ns) {
    return Tuner(bench, first_ns).tune(knobs);
}

}  // namespace taskscope
