#include "engine/analysis/statistics.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <random>

#include "engine/query/gate.hpp"
#include "scenario.hpp"

namespace taskscope {
namespace {

std::vector<RunMeasure> runs_of(std::initializer_list<Ns> times_ns) {
    std::vector<RunMeasure> runs;
    for (const Ns time_ns : times_ns) runs.push_back({time_ns});
    return runs;
}

TEST(Gate, TheWorkedExampleIsARegression) {
    const GateResult result = judge(runs_of({100, 102, 98, 101, 99}), runs_of({106, 107, 105, 106, 105}), {});
    EXPECT_EQ(result.verdict, Verdict::Regression);
    EXPECT_NEAR(result.change, 0.058, 0.0005);
    EXPECT_NEAR(result.lower, 0.049, 0.0005);
    EXPECT_NEAR(result.upper, 0.067, 0.0005);
}

TEST(Gate, NoiseIsInconclusiveAndSaysHowManyRunsWouldDo) {
    const GateResult result = judge(runs_of({100, 100, 100, 100, 100}), runs_of({105, 95, 104, 96, 100}), {});
    EXPECT_EQ(result.verdict, Verdict::Inconclusive);
    EXPECT_EQ(result.runs_needed, 15U);
}

TEST(Gate, UnderThreePercentNoiseFalseAlarmsAreRareAndTenPercentIsCaught) {
    std::mt19937 engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded, to be repeatable
    std::lognormal_distribution<double> noise(0, 0.03);
    const auto regressions = [&](double slowdown, bool paired) {
        int count = 0;
        for (int trial = 0; trial < 500; ++trial) {
            std::vector<RunMeasure> a(10);
            std::vector<RunMeasure> b(10);
            for (RunMeasure& run : a) run.wall_ns = scaled(1'000'000, noise(engine));
            for (RunMeasure& run : b) run.wall_ns = scaled(1'000'000, slowdown * noise(engine));
            count += judge(a, b, {.paired = paired}).verdict == Verdict::Regression ? 1 : 0;
        }
        return count;
    };
    for (const bool paired : {true, false}) {
        EXPECT_LE(regressions(1, paired), 5);
        EXPECT_GE(regressions(1.1, paired), 495);
    }
}

TEST(Gate, ASlowerKernelFailsEvenIfTheRunIsNoSlower) {
    std::vector<RunMeasure> a = runs_of({1000, 1001, 999, 1000, 1000});
    std::vector<RunMeasure> b = a;
    for (RunMeasure& run : a) run.kernels = {{"same", {"same", 50}}, {"f#1", {"f (a.c:7)", 50}}, {"gone", {"gone", 1}}};
    for (RunMeasure& run : b)
        run.kernels = {{"same", {"same", 50}}, {"f#1", {"f (a.c:8)", 0.06 * static_cast<double>(run.wall_ns)}}};
    EXPECT_EQ(judge(a, b, {}).verdict, Verdict::Pass);
    const GateResult result = judge(a, b, {.kernels = true});
    EXPECT_EQ(result.verdict, Verdict::Regression);
    ASSERT_EQ(result.slower_kernels.size(), 1U);
    EXPECT_EQ(result.slower_kernels.front().name, "f (a.c:8)");
    EXPECT_EQ(result.unmatched_kernels, std::vector<std::string>{"gone"});
}

TEST(Holm, StopsAtTheFirstFailure) {
    EXPECT_EQ(holm_rejections(std::vector{0.04, 0.01, 0.03}), (std::vector{false, true, false}));
}

RC_GTEST_PROP(Durations, MergedQuantilesAreCloseToExact, (std::vector<std::uint32_t> values)) {
    RC_PRE(!values.empty());
    std::array<Durations, 2> halves;
    for (std::size_t i = 0; i < values.size(); ++i) halves[i % 2].add(values[i]);
    halves[0].merge(halves[1]);
    std::sort(values.begin(), values.end());
    const Ns exact_ns = values[(values.size() - 1) / 2];
    RC_ASSERT(halves[0].quantile_ns(0.5) >= exact_ns);
    RC_ASSERT(halves[0].quantile_ns(0.5) <= exact_ns + exact_ns / 250);
    RC_ASSERT(halves[0].min_ns() == values.front());
    RC_ASSERT(halves[0].max_ns() == values.back());
}

// Each task has its own size, so there are no classes to compare within.
TEST(Outliers, AreFoundByAFitWhereSizesVaryFreely) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    TaskId planted;
    Ns flops = 1000;
    for (int i = 0; i < 40; ++i, flops += flops / 4) {
        const TaskId task = scenario.submit(main, 0, "front");
        main.set(Attribute::Flops, flops);
        if (i == 10) planted = task;
        Scenario::run(worker, task, worker.now_ns(), worker.now_ns() + flops * (i == 10 ? 300 : 100 + i % 3));
    }
    const TaskSpread spread = find_task_spread(scenario.finish(0));
    ASSERT_EQ(spread.outliers.size(), 1U);
    EXPECT_EQ(spread.outliers.front().task, planted);
}

}  // namespace
}  // namespace taskscope
