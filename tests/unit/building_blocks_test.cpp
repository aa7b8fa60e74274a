// The fast structures of the analysis, each against the obvious one.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <atomic>
#include <random>
#include <set>

#include "base/durations.hpp"
#include "base/parallel.hpp"
#include "base/radix_sort.hpp"
#include "engine/analysis/time_bins.hpp"

namespace taskscope {
namespace {

template <typename T>
T between(T low, T high) {
    return *rc::gen::resize(100, rc::gen::inRange<T>(low, high));
}

TEST(RadixSort, OrdersKeysOfEveryWidthAndKeepsTheOrderOfEquals) {
    using Row = std::pair<std::uint64_t, std::size_t>;
    std::mt19937_64 engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): seeded, to be repeatable
    for (unsigned bits = 1; bits <= 64; ++bits) {
        std::vector<Row> rows;
        while (rows.size() < 5000) rows.emplace_back(engine() >> (64 - bits), rows.size());
        std::vector<Row> expected = rows;
        std::sort(expected.begin(), expected.end());
        std::vector<Row> spare(rows.size());
        const auto sorted = radix_sorted(std::span(rows), std::span(spare), UINT64_MAX >> (64 - bits),
                                         [](const Row& row) { return row.first; });
        EXPECT_TRUE(std::ranges::equal(sorted, expected)) << bits;
    }
}

RC_GTEST_PROP(TimeBins, HoldTheOverlapOfEachIntervalWithEachBin, ()) {
    constexpr std::size_t kBins = 7;
    const Interval range{10, between<Ns>(11, 200)};
    TimeBins bins(range, kBins);
    std::vector<double> expected(kBins);
    for (Ns begin_ns = 0; begin_ns < 220; begin_ns += between<Ns>(1, 20)) {
        const Ns end_ns = begin_ns + between<Ns>(-2, 30);
        bins.add({begin_ns, end_ns}, 2);
        for (std::size_t i = 0; i < kBins; ++i) {
            const auto in_bin = [&](Ns time_ns) {
                return std::clamp(ratio(time_ns - range.begin_ns, range.duration_ns()) * kBins - i, 0.0, 1.0);
            };
            expected[i] += 2 * std::max(0.0, in_bin(end_ns) - in_bin(begin_ns));
        }
    }
    for (std::size_t i = 0; i < kBins; ++i) RC_ASSERT(std::abs(bins.means()[i] - expected[i]) < 1e-9);
}

TEST(Durations, SetsOfOneMergeLikeAnyOther) {
    Durations all;
    for (const Ns duration_ns : {30, 10, 20}) {
        Durations one;
        one.add(duration_ns);
        EXPECT_EQ(one.quantile_ns(0.5), duration_ns);
        all.merge(duration_ns == 10 ? Durations::restore(one.buckets(), one.total_ns(), one.min_ns()) : one);
    }
    EXPECT_EQ(all.buckets().size(), 3U);
    EXPECT_EQ(all.quantile_ns(0.5), 20);
    EXPECT_EQ(all.total_ns(), 60);
}

TEST(Durations, KeepEachOfAFewHoweverLong) {
    for (const Ns unit_ns : {Ns{1}, Ns{1'000'000'000}}) {
        Durations durations;
        for (Ns count = 1; count <= 40; ++count) {
            durations.add(count * unit_ns);
            const std::vector<Durations::Bucket> buckets = Durations(durations).buckets();
            ASSERT_EQ(std::ssize(buckets), count);
            for (std::size_t i = 0; i < buckets.size(); ++i)
                ASSERT_EQ(buckets[i].max_ns, static_cast<Ns>(i + 1) * unit_ns);
        }
    }
}

RC_GTEST_PROP(Durations, GiveTheSameQuantilesHoweverTheyWereSplit, ()) {
    Durations whole;
    std::array<Durations, 2> parts;
    std::vector<Ns> sorted(between<std::size_t>(1, 100));
    for (Ns& duration_ns : sorted) {
        whole.add(duration_ns = between<Ns>(100'000, 110'000));
        parts[between(0, 3) / 2].add(duration_ns);
    }
    std::sort(sorted.begin(), sorted.end());
    Durations merged = parts[1];
    merged.merge(parts[0]);
    const Ns median_ns = sorted[(sorted.size() - 1) / 2];
    RC_ASSERT(merged.quantile_ns(0.5) == whole.quantile_ns(0.5));
    RC_ASSERT(whole.quantile_ns(0.5) >= median_ns && whole.quantile_ns(0.5) <= scaled(median_ns, 1.004));
    RC_ASSERT(merged.count() == sorted.size() && merged.min_ns() == sorted.front() && merged.max_ns() == sorted.back());
}

TEST(Parallel, NestedLoopsRunEachJobOnce) {
    std::vector<std::atomic<int>> runs(1000);
    parallel_for(10, [&](std::size_t i) {
        parallel_for(10,
                     [&](std::size_t j) { parallel_for(10, [&](std::size_t k) { ++runs[100 * i + 10 * j + k]; }); });
    });
    EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), 1000);
}

TEST(Parallel, AFailureInANestedLoopReachesTheOutermostCaller) {
    const auto fail_once = [](std::size_t i) {
        if (i == 37) throw std::length_error("37");
    };
    EXPECT_THROW(in_parallel([] {}, [&] { parallel_for(100, fail_once); }), std::length_error);
}

}  // namespace
}  // namespace taskscope
