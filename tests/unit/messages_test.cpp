// Messages between ranks: a worked example, the fit of clocks, and the shuffle that carries both.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <random>

#include "present/timeline/message_arrows.hpp"
#include "scenario.hpp"
#include "trace/cluster/clock_fit.hpp"
#include "trace/cluster/shuffle.hpp"

namespace taskscope {
namespace {

//           0        20        40        60        80       100
//  rank 0   [-----------------s][--------b.................][---]
//  rank 1   [--------r..........][-----------------------b.][-]
TEST(Messages, WorkedExample) {
    Rank first(0);
    first.send({40, 41}, 1);
    first.collective({60, 92});
    Rank second(1);
    second.receive({20, 43}, 0);
    second.collective({90, 92});
    const OpenTrace open(trace_of(first.finish(100), second.finish(96)));
    const Summary summary = summarise(open);
    const JobSummary& job = summary.job.value();

    EXPECT_EQ(summary.time[Cause::Communication], 1 + 32 + 23 + 2);
    EXPECT_EQ(summary.time[Cause::Executing], 196 - 58);
    EXPECT_EQ(job.ranks[1].waits.late_senders.total_ns, 20);
    EXPECT_EQ(job.ranks[0].waits.collectives.total_ns, 30);
    EXPECT_EQ(summary.work->span_ns, 40 + 47 + 8);
    EXPECT_EQ(summary.path->program_ns, 40 + 47 + 8);
    EXPECT_EQ(summary.path->communication_ns, 3 + 2);
    EXPECT_EQ(summary.path->rank_changes, 2);
}

// One task of 10 ns, and the control task that holds its datum for a message.
Process rank_with_task(std::int32_t rank, bool sends, Ns begin_ns) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    CommunicationFacts& lists = main.facts().communication;
    lists.rank = rank;
    lists.ranks = 2;
    const TaskId writer = scenario.submit(main, 0, "writer", sends ? TaskKind::Explicit : TaskKind::Control);
    main.access(1, AccessMode::Write);
    const TaskId reader = scenario.submit(main, 0, "reader", sends ? TaskKind::Control : TaskKind::Explicit);
    main.access(1, AccessMode::Read);
    Scenario::wait(main, WaitKind::All, 0, 40);
    Scenario::run(scenario.worker(), sends ? writer : reader, begin_ns, begin_ns + 10);
    const Request request{.posted_ns = 5, .completed_ns = 25, .task = sends ? reader : writer};
    (sends ? lists.sends : lists.receives).push_back({request, 1, 0, 8, 1 - rank});
    return scenario.finish(40);
}

TEST(Messages, ASendPostedBeforeItsDataWasReadyStillJoinsTheTasks) {
    const OpenTrace open(trace_of(rank_with_task(0, true, 10), rank_with_task(1, false, 30)));
    const Summary summary = summarise(open);
    EXPECT_EQ(summary.edges, 1U);
    EXPECT_EQ(summary.work->depth, 2U);
    EXPECT_EQ(summary.work->task_span_ns, 20);
}

TEST(Messages, TagsOvertakeButEqualsDoNot) {
    Rank first(0);
    first.send({1, 2}, 1, 7);
    first.send({3, 4}, 1, 8);
    first.send({5, 6}, 1, 7);
    first.send({7, 8}, 1, 9);
    Rank second(1);
    second.receive({10, 11}, 0, 8);
    second.receive({12, 13}, 0, 7);
    second.receive({14, 15}, 0, 7);
    const OpenTrace open(trace_of(first.finish(20), second.finish(20)));
    std::vector<std::pair<Ns, Ns>> flights;
    for (const Message& message : open.trace.messages) flights.emplace_back(message.from.time_ns, message.to.time_ns);
    EXPECT_EQ(flights, (std::vector<std::pair<Ns, Ns>>{{1, 13}, {3, 11}, {5, 15}}));
    EXPECT_EQ(summarise(open).job.value().unmatched_sends, 1);
}

TEST(Messages, AReceiveIsNeverShownBeforeItsSend) {
    Rank first(0);
    first.send({50'000, 51'000}, 1);
    Rank second(1);
    second.receive({10'000, 20'000}, 0);
    const OpenTrace open(trace_of(first.finish(60'000), second.finish(60'000)));
    EXPECT_EQ(open.trace.messages.at(0).to.time_ns, 50'000);
    const JobSummary job = summarise(open).job.value();
    EXPECT_EQ(job.backward_messages, 1);
    EXPECT_EQ(job.worst_backward_ns, 30'000);
}

TEST(Messages, RanksAreNamedInRuns) {
    EXPECT_EQ(describe_ranks({3}), "rank 3");
    EXPECT_EQ(describe_ranks({0, 1, 2, 7, 9, 10}), "ranks 0-2, 7, 9-10");
}

RC_GTEST_PROP(Clocks, TheTruthLiesWithinTheUncertainty, (std::uint32_t seed)) {
    constexpr Ns kRunNs = 10'000'000'000;
    std::mt19937_64 dice(seed);
    const auto between = [&](Ns least, Ns most) { return std::uniform_int_distribution<Ns>(least, most)(dice); };
    const auto hosts = static_cast<std::size_t>(between(2, 5));
    std::vector<std::pair<Ns, double>> clocks{{0, 0}};
    while (clocks.size() < hosts)
        clocks.emplace_back(between(0, 1000 * kRunNs), static_cast<double>(between(-100, 100)) * 1e-6);
    const auto reading = [&](std::size_t host, Ns true_ns) {
        return clocks[host].first + true_ns + scaled(true_ns, clocks[host].second);
    };
    std::vector<Interval> lives;
    cluster::ClockEvidence evidence;
    for (std::size_t host = 0; host < hosts; ++host) {
        lives.push_back({reading(host, 0), reading(host, kRunNs)});
        const auto neighbour = static_cast<std::size_t>(between(0, std::max<Ns>(0, static_cast<Ns>(host) - 1)));
        for (Ns message = between(2, 300); host > 0 && message > 0; --message) {
            const auto [from, to] = message % 2 == 0 ? std::pair(host, neighbour) : std::pair(neighbour, host);
            const Ns sent_ns = between(0, kRunNs - 100'000);
            evidence.add(from, to, {reading(from, sent_ns), reading(to, sent_ns + between(1000, 100'000))});
        }
    }
    const std::vector<ClockFit> fits = cluster::fit_clocks(lives, evidence);
    const auto fitted = [&](std::size_t host, Ns own_ns) {
        return own_ns + fits[host].offset_ns + scaled(own_ns - lives[host].begin_ns, fits[host].drift);
    };
    for (std::size_t host = 0; host < hosts; ++host) {
        for (const Ns true_ns : {Ns{0}, kRunNs})
            RC_ASSERT(std::abs(fitted(host, reading(host, true_ns)) - true_ns) <= fits[host].uncertainty_ns.value());
    }
    for (const auto& [pair, orders] : evidence.orders) {
        for (const auto& order : orders)
            RC_ASSERT(fitted(pair.first, order.before_ns) <= fitted(pair.second, order.after_ns) + 2);
    }
}

TEST(Clocks, MessagesOneWayGiveOrderButNoUncertainty) {
    cluster::ClockEvidence evidence;
    evidence.add(0, 1, {500, 9'100});
    const ClockFit fit = cluster::fit_clocks({{0, 1'000}, {9'000, 10'000}}, evidence).at(1);
    EXPECT_FALSE(fit.uncertainty_ns);
    EXPECT_GE(9'100 + fit.offset_ns, 500);
}

RC_GTEST_PROP(Shuffle, GivesBackWhatWasPutWhereverItLies, (const std::vector<std::vector<int>>& chunks)) {
    const cluster::Team alone;
    cluster::Shuffle shuffle(alone, *rc::gen::inRange<std::size_t>(0, 2000));
    std::array<std::vector<int>, 3> expected;
    for (std::size_t i = 0; i < chunks.size(); ++i) {
        shuffle.put({0, i % 3}, chunks[i]);
        expected[i % 3].insert(expected[i % 3].end(), chunks[i].begin(), chunks[i].end());
    }
    shuffle.deliver();
    for (std::size_t id = 0; id < 3; ++id) {
        std::vector<int> rows = shuffle.rows<int>({0, id});
        std::sort(rows.begin(), rows.end());
        std::sort(expected[id].begin(), expected[id].end());
        RC_ASSERT(rows == expected[id]);
    }
}

TEST(Arrows, AreThinnedWithoutFallingInStepWithTheProgram) {
    std::vector<Arrow> arrows;
    for (std::uint32_t i = 0; i < 40'000; ++i) arrows.push_back({{i, i + 5}, i % 4, 9});
    arrows.push_back({{0, 90'000}, 5, 5});
    const MessageArrows all(arrows);
    const MessageArrows::Sample sample = all.sample({0, 50'000}, 0, 4, 1000);
    EXPECT_EQ(sample.one_in, 64);
    for (std::uint32_t lane = 0; lane < 4; ++lane) {
        EXPECT_GT(std::count_if(sample.arrows.begin(), sample.arrows.end(),
                                [&](const Arrow& a) { return a.from_lane == lane; }),
                  100);
    }
    EXPECT_EQ(all.sample({60'000, 70'000}, 0, 10, 1000).arrows.size(), 1);
}

}  // namespace
}  // namespace taskscope
