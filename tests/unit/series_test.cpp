// The statistics behind sweep, tune and history, on made-up runs with seeded noise.
#include <gtest/gtest.h>
#include <random>

#include "engine/predict/scaling_fit.hpp"
#include "engine/series/history.hpp"
#include "engine/series/sweep.hpp"
#include "engine/series/tuning.hpp"

namespace taskscope {
namespace {

constexpr Ns kOneSecondNs = 1'000'000'000;

std::vector<double> noisy_series(unsigned seed, const std::vector<std::pair<std::size_t, double>>& levels) {
    std::mt19937 dice(seed);
    std::lognormal_distribution noise(0.0, 0.02);
    std::vector<double> values;
    for (const auto& [count, level] : levels) {
        for (std::size_t i = 0; i < count; ++i) values.push_back(level * 1e9 * noise(dice));
    }
    return values;
}

TEST(History, FindsARegressionAndItsRepairAtTheirRuns) {
    for (unsigned seed = 0; seed < 50; ++seed) {
        const std::vector<Shift> shifts = shifts_in(noisy_series(seed, {{12, 1}, {4, 1.3}, {9, 1}}), 0);
        ASSERT_EQ(shifts.size(), 2U) << seed;
        EXPECT_EQ(std::pair(shifts[0].run, shifts[1].run), std::pair(12UL, 16UL)) << seed;
        EXPECT_NEAR(ratio(shifts[0].after_ns, shifts[0].before_ns), 1.3, 0.08);
    }
}

TEST(History, NeitherNoiseNorOneDisturbedRunIsAChange) {
    for (unsigned seed = 0; seed < 50; ++seed)
        EXPECT_TRUE(shifts_in(noisy_series(seed, {{10, 1}, {1, 2}, {10, 1}}), 0).empty()) << seed;
}

TEST(History, TheLatestRunAloneIsUnconfirmed) {
    const std::vector<Shift> shifts = shifts_in(noisy_series(1, {{8, 1}, {1, 1.5}}), 0);
    ASSERT_EQ(shifts.size(), 1U);
    EXPECT_FALSE(shifts[0].confirmed);
}

// A program of one second, whose settings multiply its time; a factor of 0 makes it fail.
Tuning tune_with(unsigned seed, const std::map<std::string, double>& factors, Ns& left_ns) {
    std::mt19937 dice(seed);
    std::lognormal_distribution noise(0.0, 0.05);
    std::vector<Knob> knobs;
    knobs.reserve(factors.size());
    for (const auto& [name, factor] : factors) knobs.push_back({name, {{{name, "1"}}}});
    const auto run = [&](const Setting& setting, std::optional<Ns> /*limit_ns*/) -> Available<Ns> {
        Ns time_ns = scaled(kOneSecondNs, noise(dice));
        for (const auto& [name, value] : setting) time_ns = scaled(time_ns, factors.at(name));
        left_ns -= time_ns;
        if (time_ns == 0) return Unavailable{"it failed"};
        return time_ns;
    };
    return tune(knobs, {run, [&] { return left_ns; }}, kOneSecondNs);
}

TEST(Tune, HardlyEverClaimsAGainThatIsNone) {
    int claims = 0;
    for (unsigned seed = 0; seed < 1000; ++seed) {
        Ns left_ns = 30 * kOneSecondNs;
        claims += tune_with(seed, {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}}, left_ns).confirmed ? 1 : 0;
        ASSERT_GT(left_ns, -3 * kOneSecondNs);
    }
    EXPECT_LE(claims, 20);
}

TEST(Tune, CombinesWhatWinsAndRejectsWhatFails) {
    Ns left_ns = 60 * kOneSecondNs;
    const Tuning tuning = tune_with(1, {{"a", 0.7}, {"b", 0}, {"c", 1.3}, {"d", 0.6}}, left_ns);
    EXPECT_TRUE(tuning.confirmed);
    EXPECT_EQ(tuning.candidate, (Setting{{"a", "1"}, {"d", "1"}}));
    EXPECT_NEAR(ratio(tuning.best_ns, tuning.baseline_ns), 0.42, 0.03);
    EXPECT_EQ(tuning.tried[1].rejected, "it failed");
}

TEST(Tune, SaysWhenTheBudgetAllowsNothing) {
    Ns left_ns = 3 * kOneSecondNs;
    const Tuning tuning = tune_with(1, {{"a", 0.5}}, left_ns);
    EXPECT_TRUE(!tuning.confirmed && tuning.needed_budget_ns > 3 * kOneSecondNs && left_ns >= 0);
}

TEST(ScalingFit, ARiseGoesOnAtMostAsASaturatedResourceWould) {
    const ScalingFit fit{.workers = {1, 4}, .busy_workers = {1, 4}};
    EXPECT_DOUBLE_EQ(fit.slowdown_at({1, 1.6}, 2, 2), 1.2);
    EXPECT_DOUBLE_EQ(fit.slowdown_at({1, 1.6}, 8, 6), 2);
    EXPECT_DOUBLE_EQ(fit.slowdown_at({1, 1.02}, 8, 8), 1.02);
    EXPECT_DOUBLE_EQ(fit.slowdown_at({1, 10}, 8, 8), 20);
}

// One kernel, which takes 100 ms on one worker and 180 ms on two.
Sweep sweep_with(const std::function<void(RunFigures&, CoreUse&)>& inflate) {
    Sweep sweep;
    for (const std::size_t workers : {1, 2}) {
        SweepPoint& point = sweep.points.emplace_back(SweepPoint{.asked_workers = workers});
        for (const Ns chance_ns : {0, 100'000, 200'000}) {
            const Ns work_ns = (workers == 1 ? 100'000'000 : 180'000'000) + chance_ns;
            RunFigures run{.exceeds_cache = false, .workers = workers, .workers_per_process = workers};
            run.useful_ns = work_ns;
            run.time[Cause::Runtime] = workers == 1 ? 0 : 4'000'000;
            run.wall_ns = workers == 1 ? work_ns : work_ns / 2 + 7'000'000;
            CoreUse use{work_ns};
            use[SampleKind::User] = 100e6;
            if (workers == 2) inflate(run, use);
            run.kernels["k"] = {"k", "", 10, work_ns, use};
            point.repeats.runs.push_back(run);
        }
    }
    analyse(sweep);
    return sweep;
}

TEST(Sweep, SplitsTheLostTime) {
    const Sweep sweep = sweep_with([](RunFigures&, CoreUse&) {});
    const LostTime& lost = sweep.points[1].lost;
    EXPECT_EQ(std::tuple(lost.inflation_ns, lost.runtime_ns, lost.idle_ns),
              std::tuple(40'000'000, 2'000'000, 5'000'000));
    EXPECT_NEAR(sweep.points[1].computation, 100.0 / 180, 0.001);
}

TEST(Sweep, NamesTheLikelyResource) {
    const auto resource_with = [](const std::function<void(RunFigures&, CoreUse&)>& inflate) {
        return name_of(sweep_with(inflate).findings.at(0).kernels.at(0).resource);
    };
    EXPECT_EQ(resource_with([](RunFigures&, CoreUse&) {}), "false-sharing");
    EXPECT_EQ(resource_with([](RunFigures& run, CoreUse&) { run.exceeds_cache = true; }), "bandwidth");
    EXPECT_EQ(resource_with([](RunFigures&, CoreUse& use) { use[SampleKind::PreemptedByUs] = 70e6; }), "shared-cores");
    EXPECT_EQ(resource_with([](RunFigures&, CoreUse& use) { use[SampleKind::Blocked] = 70e6; }), "blocking");
    EXPECT_EQ(resource_with([](RunFigures&, CoreUse& use) {
                  use[SampleKind::System] = 80e6;
                  use[SampleKind::Faults] = 50'000;
              }),
              "page-faults");
}

}  // namespace
}  // namespace taskscope
