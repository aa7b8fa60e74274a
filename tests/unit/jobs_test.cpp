// Jobs of several ranks: the examples of docs/analysis.md, and random ones against a brute-force oracle.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <numeric>

#include "scenario.hpp"

namespace taskscope {
namespace {

// Each exchange ends 5 after the later rank has arrived.
TEST(Jobs, PopsEfficiencies) {
    Rank first(0);
    first.collective({40, 45});
    first.collective({55, 80});
    Rank second(1);
    second.collective({20, 45});
    second.collective({75, 80});
    const OpenTrace open(trace_of(first.finish(80), second.finish(80)));
    const Efficiency efficiency = summarise(open).efficiency.value();
    EXPECT_DOUBLE_EQ(efficiency.load_balance, 1);
    EXPECT_DOUBLE_EQ(efficiency.communication, 0.625);
    EXPECT_DOUBLE_EQ(efficiency.serialisation().value(), 5.0 / 7);
    EXPECT_DOUBLE_EQ(efficiency.transfer.value(), 7.0 / 8);
}

TEST(Jobs, AWaitIsChargedToTheDelayThatCausedIt) {
    constexpr Ns kUnit = 1'000'000;
    Rank first(0, 3);
    first.send({10 * kUnit, 10 * kUnit + 1}, 1);
    Rank second(1, 3);
    second.receive({2 * kUnit, 10 * kUnit + 1}, 0);
    second.send({11 * kUnit, 11 * kUnit + 1}, 2);
    Rank third(2, 3);
    third.receive({3 * kUnit, 11 * kUnit + 1}, 1);
    const OpenTrace open(
        trace_of(first.finish(10 * kUnit + 2), second.finish(11 * kUnit + 2), third.finish(11 * kUnit + 2)));
    const Summary summary = summarise(open);
    const std::vector<RankSummary>& ranks = summary.job.value().ranks;
    EXPECT_EQ(ranks[2].waits.late_senders.culprit, 1);
    EXPECT_EQ(summary.caused_wait_ns(ranks[0]), 16 * kUnit);
    EXPECT_EQ(summary.caused_wait_ns(ranks[1]), 0);
    EXPECT_EQ(ranked_ids(open), std::vector<std::string>{"rank-imbalance"});
}

TEST(Jobs, BalancingKeepsStepsOfUnequalLengthTogether) {
    constexpr Ns kUnit = 1'000'000;
    Rank busy(0, 2);
    Rank idle(1, 2);
    Ns now_ns = 0;
    for (const Ns work : {2, 2, 2, 34, 2, 2, 2, 34}) {
        const Ns end_ns = now_ns + work * kUnit;
        busy.collective({end_ns, end_ns + 1});
        idle.collective({now_ns + 1, end_ns + 1});
        now_ns = end_ns + 1;
    }
    const OpenTrace open(trace_of(busy.finish(now_ns), idle.finish(now_ns)));
    EXPECT_NEAR(open.findings()->ranked.at(0).gain.value().recorded_ns, 40 * kUnit, 100);
}

// Each rank works, and then makes a call that ends a little after it and the calls that it needs have begun.
class RandomJob {
public:
    struct Call {
        std::size_t rank = 0;
        Ns work_ns = 0;
        Ns cost_ns = 0;
        std::vector<std::size_t> needs;
        std::function<void(Rank&, Interval)> record;
        std::optional<std::size_t> previous;
    };

    std::vector<Call> calls;

    explicit RandomJob(std::uint32_t seed) : dice_(seed), last_call_(2 + seed % 4) {
        for (Ns steps = dice_(1, 12); steps > 0; --steps) dice_(0, 1) == 0 ? add_message() : add_collective();
        for (std::size_t rank = 0; rank < ranks(); ++rank) add(rank, {}, nullptr);
    }

    std::size_t ranks() const { return last_call_.size(); }

    // Repeats until nothing moves, so that it relies on no order.
    std::vector<Interval> times(bool network, std::optional<std::size_t> slow_rank = {}) const {
        std::vector<Interval> times(calls.size());
        for (std::vector<Interval> before; times != std::exchange(before, times);) {
            for (std::size_t i = 0; i < calls.size(); ++i) {
                const Call& call = calls[i];
                times[i].begin_ns = (call.previous ? times[*call.previous].end_ns : 0) +
                                    call.work_ns * (call.rank == slow_rank ? 2 : 1);
                times[i].end_ns = times[latest_needed(times, i)].begin_ns + (network ? call.cost_ns : 0);
            }
        }
        return times;
    }

    std::size_t latest_needed(const std::vector<Interval>& times, std::size_t call) const {
        std::size_t latest = call;
        for (const std::size_t other : calls[call].needs)
            latest = times[other].begin_ns > times[latest].begin_ns ? other : latest;
        return latest;
    }

    static std::size_t last_to_end(const std::vector<Interval>& times) {
        const auto last = std::max_element(times.begin(), times.end(),
                                           [](const auto& a, const auto& b) { return a.end_ns < b.end_ns; });
        return static_cast<std::size_t>(last - times.begin());
    }
    static Ns length_ns(const std::vector<Interval>& times) { return times[last_to_end(times)].end_ns; }

    Trace trace() const {
        const std::vector<Interval> observed = times(true);
        Trace trace;
        for (std::size_t number = 0; number < ranks(); ++number) {
            Rank rank(static_cast<std::int32_t>(number), static_cast<std::uint32_t>(ranks()));
            for (std::size_t i = 0; i < calls.size(); ++i) {
                if (calls[i].rank == number && calls[i].record) calls[i].record(rank, observed[i]);
            }
            trace.processes.push_back(rank.finish(observed[last_call_[number].value()].end_ns));
        }
        match_messages(trace);
        return trace;
    }

private:
    // Work is long beside the calls' costs, so that no rank arrives while another is paying one.
    void add(std::size_t rank, std::vector<std::size_t> needs, const std::function<void(Rank&, Interval)>& record) {
        calls.push_back(
            {rank, dice_(1'000, 1'000'000'000), record ? dice_(1, 9) : 0, std::move(needs), record, last_call_[rank]});
        last_call_[rank] = calls.size() - 1;
    }

    void add_message() {
        const auto from = static_cast<std::int32_t>(dice_.index(ranks()));
        const auto to = static_cast<std::int32_t>((from + 1 + dice_.index(ranks() - 1)) % ranks());
        const Ns tag = dice_(0, 1);
        add(from, {}, [=](Rank& rank, Interval call) { rank.send(call, to, tag); });
        add(to, {calls.size() - 1}, [=](Rank& rank, Interval call) { rank.receive(call, from, tag); });
    }

    void add_collective() {
        using enum Pattern;
        const Pattern pattern = std::array{AllToAll, FromRoot, ToRoot, Prefix, Listed}[dice_.index(5)];
        const std::size_t root = dice_.index(ranks());
        const std::size_t first = calls.size();
        for (std::size_t own = 0; own < ranks(); ++own) {
            std::vector<std::size_t> needs;
            std::vector<std::int32_t> sources;
            for (std::size_t other = 0; other < ranks(); ++other) {
                const bool listed = pattern == Listed && other != own && dice_(0, 1) == 0;
                if (listed) sources.push_back(static_cast<std::int32_t>(other));
                if (listed || pattern == AllToAll || (pattern == FromRoot && other == root) ||
                    (pattern == ToRoot && own == root) || (pattern == Prefix && other < own))
                    needs.push_back(first + other);
            }
            const auto stated_root = static_cast<std::int32_t>(pattern == Prefix ? own : root);
            add(own, needs, [=](Rank& rank, Interval call) { rank.collective(call, pattern, stated_root, sources); });
        }
    }

    Dice dice_;
    std::vector<std::optional<std::size_t>> last_call_;  // by rank
};

RC_GTEST_PROP(RandomJobs, SpanAndReplayAgreeWithTheOracle, (std::uint32_t seed)) {
    const RandomJob job(seed);
    const OpenTrace open(job.trace());
    RC_ASSERT(open.work()->span_ns == RandomJob::length_ns(job.times(false)));
    RC_ASSERT(open.baseline()->simulated_ns == RandomJob::length_ns(job.times(true)));
    for (std::size_t slow = 0; slow < job.ranks(); ++slow) {
        RunCosts costs = open.model()->observed_costs();
        costs.network = slow % 2 == 0;
        for (const StrandId strand : costs.parts[slow].work_ns.ids()) costs.parts[slow].work_ns.scale(strand, 2);
        RC_ASSERT(simulate(*open.model(), costs).value() == RandomJob::length_ns(job.times(costs.network, slow)));
    }
}

RC_GTEST_PROP(RandomJobs, ThePathAgreesWithTheOracle, (std::uint32_t seed)) {
    const RandomJob job(seed);
    const std::vector<Interval> times = job.times(true);
    ObservedPath expected;
    for (std::optional<std::size_t> call = RandomJob::last_to_end(times); call;) {
        const std::size_t cause = job.latest_needed(times, *call);
        expected.communication_ns += job.calls[*call].cost_ns;
        expected.program_ns += job.calls[cause].work_ns;
        expected.rank_changes += cause != *call ? 1 : 0;
        call = job.calls[cause].previous;
    }
    const OpenTrace open(job.trace());
    RC_ASSERT(open.path()->length_ns == RandomJob::length_ns(times));
    RC_ASSERT(open.path()->program_ns == expected.program_ns);
    RC_ASSERT(open.path()->communication_ns == expected.communication_ns);
    RC_ASSERT(open.path()->rank_changes == expected.rank_changes);
}

RC_GTEST_PROP(RandomJobs, CausesAndWaitsAgreeWithTheOracle, (std::uint32_t seed)) {
    const RandomJob job(seed);
    const std::vector<Interval> times = job.times(true);
    const OpenTrace open(job.trace());
    const Summary summary = summarise(open);
    Ns uncharged_ns = 0;
    for (const RankSummary& rank : summary.job.value().ranks) {
        PerCause<Ns> expected;
        Ns waited_ns = 0;
        for (std::size_t i = 0; i < times.size(); ++i) {
            if (job.calls[i].rank != rank.process) continue;
            expected[Cause::Executing] += job.calls[i].work_ns;
            expected[Cause::Communication] += times[i].duration_ns();
            waited_ns += times[i].duration_ns() - job.calls[i].cost_ns;
        }
        RC_ASSERT(rank.time.values == expected.values);
        RC_ASSERT(rank.waits.late_senders.total_ns + rank.waits.collectives.total_ns == waited_ns);
        uncharged_ns += waited_ns - summary.caused_wait_ns(rank).value();
    }
    RC_ASSERT(std::abs(uncharged_ns) <= static_cast<Ns>(job.ranks()));
}

}  // namespace
}  // namespace taskscope
