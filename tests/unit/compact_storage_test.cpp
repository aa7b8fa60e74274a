// The containers that keep a large trace small, each against a plain one.
#include <gtest/gtest.h>
#include <random>

#include "base/countdowns.hpp"
#include "base/offsets.hpp"
#include "engine/analysis/weights.hpp"

namespace taskscope {
namespace {

std::mt19937_64 seeded(std::uint64_t seed) { return std::mt19937_64(seed); }

template <typename Packed, typename Value>
bool holds(const Packed& packed, const std::vector<Value>& expected) {
    bool equal = packed.size() == expected.size();
    for (std::size_t i = 0; equal && i < expected.size(); ++i) equal = packed[StrandId(i)] == expected[i];
    return equal;
}

TEST(PackedColumn, HoldsNumbersOfEverySpreadExactly) {
    auto engine = seeded(1);
    for (unsigned bits = 0; bits <= 64; ++bits) {
        std::vector<Ns> expected(1000 + bits);
        const std::uint64_t base = engine();
        for (Ns& value : expected) value = static_cast<Ns>(base + (bits == 0 ? 0 : engine() >> (64 - bits)));
        const PackedColumn<StrandId, Ns> packed(expected.size(), [&](StrandId id) { return expected[id.value]; });
        EXPECT_TRUE(holds(packed, expected)) << bits;
    }
}

TEST(PackedColumn, TellsNoneFromEveryIdAtTheEdgeOfEachWidth) {
    for (const std::uint32_t least : {0U, 1U, 70'000U}) {
        for (const std::uint32_t spread :
             {0U, 254U, 255U, 256U, 65'534U, 65'535U, (1U << 24) - 1, TaskId::kNone - 1 - least}) {
            std::vector<TaskId> expected(200);  // a whole block of none
            for (int i = 0; i < 100; ++i)
                expected.insert(expected.end(), {TaskId(least), TaskId(), TaskId(least + spread)});
            PackedColumn<StrandId, TaskId>::Writer writer;
            for (const TaskId id : expected) writer.add(id);
            EXPECT_TRUE(holds(writer.finish(), expected)) << least << " " << spread;
        }
    }
}

TEST(PackableColumn, ReadsTheSameInAThirdOfTheRoomAndComesBack) {
    constexpr Ns kWeekNs = 604'800'000'000'000;
    std::vector<Ns> expected(300'001);
    PackableColumn<StrandId, Ns> column;
    for (std::size_t i = 0; i < expected.size(); ++i)
        column.plain().push_back(expected[i] = kWeekNs + 300 * static_cast<Ns>(i));
    column.pack();
    EXPECT_LT(3 * column.bytes(), expected.size() * sizeof(Ns));
    EXPECT_TRUE(holds(column, expected));
    column.unpack();
    column.plain()[StrandId(7)] = expected[7] = kUnobserved;
    EXPECT_TRUE(holds(column, expected));
}

TEST(Weights, TakeAnyChangeAndLeaveTheirOriginalAlone) {
    auto engine = seeded(2);
    const std::vector<Ns> original(1000, 300);
    const Weights weights(original.size(), [](StrandId /*strand*/) { return Ns{300}; });
    for (Weights changed : {weights, Weights(original.size())}) {
        std::vector<Ns> expected(original.size(), changed[StrandId(0)]);
        for (unsigned bits = 1; bits < 64; ++bits) {
            for (int change = 0; change < 50; ++change) {
                const StrandId strand(engine() % expected.size());
                changed.set(strand, expected[strand.value] = static_cast<Ns>(engine() >> (64 - bits)));
            }
            ASSERT_TRUE(holds(changed, expected)) << bits;
        }
    }
    EXPECT_TRUE(holds(weights, original));
}

TEST(Countdowns, ReachZeroAfterAsManyStepsAsTheyWereRaised) {
    const std::vector<std::uint32_t> counts{1, 2, 126, 127, 128, 255, 256, 70'000};
    Countdowns<StrandId> countdowns(counts.size());
    for (const StrandId id : countdowns.ids()) {
        if (id.value % 2 == 0) countdowns.mark(id);
        while (countdowns[id] < counts[id.value]) countdowns.raise(id);
    }
    for (const StrandId id : countdowns.ids()) {
        std::uint32_t steps = 1;
        while (!countdowns.lower(id)) ++steps;
        EXPECT_EQ(steps, counts[id.value]);
        EXPECT_EQ(countdowns.marked(id), id.value % 2 == 0);
    }
}

TEST(Offsets, HoldGroupsOfEverySizeExactly) {
    auto engine = seeded(5);
    for (std::size_t groups = 1; groups < 400; ++groups) {
        std::vector<std::uint32_t> bounds{0};
        // Sixteen groups hold about 255 values, which is where a block widens.
        while (bounds.size() <= groups)
            bounds.push_back(bounds.back() + (engine() % 99 == 0 ? 70'000 : 15 + engine() % 3));
        const Offsets offsets(bounds);
        ASSERT_EQ(offsets.size(), groups);
        for (std::size_t group = 0; group < groups; ++group) {
            ASSERT_EQ(offsets[group].first, bounds[group]);
            ASSERT_EQ(offsets[group].last, bounds[group + 1]);
        }
    }
}

}  // namespace
}  // namespace taskscope
