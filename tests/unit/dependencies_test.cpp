#include "trace/model/dependencies.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <set>

#include "scenario.hpp"

namespace taskscope {
namespace {

using enum AccessMode;
using Accesses = std::vector<std::pair<std::uint64_t, AccessMode>>;

// Submits the tasks, then runs them one after another.
Process run_in_order(const std::vector<Accesses>& tasks) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    Ns now_ns = 0;
    for (const Accesses& accesses : tasks) {
        const TaskId task = scenario.submit(main, ++now_ns, "task");
        for (const auto& [data, mode] : accesses) main.access(data, mode);
        Scenario::run(worker, task, now_ns, now_ns + 1);
    }
    return scenario.finish(now_ns + 1);
}

TEST(DataEdges, ReadersLieBetweenWriters) {
    EXPECT_EQ(count_edges(run_in_order({{{1, Write}}, {{1, Read}}, {{1, Read}}, {{1, Write}}})), 4U);
}

TEST(DataEdges, APairCountsOnceHoweverMuchItShares) {
    EXPECT_EQ(count_edges(run_in_order({{{1, Write}, {2, Write}}, {{1, Read}, {2, Write}}})), 1U);
}

TEST(DataEdges, UnorderedAccessesAddNothing) {
    EXPECT_EQ(count_edges(run_in_order({{{1, Write}}, {{1, Unordered}}})), 0U);
}

TEST(DataEdges, TwoLargeGroupsTakeLinearSpace) {
    std::vector<Accesses> tasks(1000, {{1, Commute}});
    tasks.resize(2000, {{1, Read}});
    const Process process = run_in_order(tasks);
    EXPECT_EQ(count_edges(process), 1'000'000U);
    EXPECT_LT(process.tasks.predecessors.value_count(), 3000U);
}

TEST(DataEdges, SiblingDataIsScopedToTheParent) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    const TaskId parent = scenario.submit(main, 1, "parent", TaskKind::Explicit, task_flag::kSiblingData);
    main.access(7, Write);
    worker.at(2).begin_task(parent);
    const TaskId child = scenario.submit(worker, 3, "child", TaskKind::Explicit, task_flag::kSiblingData);
    worker.access(7, Write);
    worker.at(4).end_task();
    Scenario::run(worker, child, 4, 5);
    EXPECT_EQ(count_edges(scenario.finish(5)), 0U);
}

std::uint64_t edges_by_definition(const std::vector<Accesses>& tasks) {
    std::set<std::pair<std::size_t, std::size_t>> pairs;
    for (std::uint64_t data = 0; data < 4; ++data) {
        std::vector<std::pair<AccessMode, std::vector<std::size_t>>> groups;
        for (std::size_t task = 0; task < tasks.size(); ++task) {
            std::set<AccessMode> modes;
            for (const auto& [accessed, mode] : tasks[task]) {
                if (accessed == data) modes.insert(mode);
            }
            if (modes.empty()) continue;
            const AccessMode mode = modes.size() == 1 ? *modes.begin() : Write;
            if (groups.empty() || mode == Write || groups.back().first != mode) groups.push_back({mode, {}});
            groups.back().second.push_back(task);
            for (const std::size_t earlier :
                 groups.size() > 1 ? groups[groups.size() - 2].second : std::vector<std::size_t>())
                pairs.emplace(earlier, task);
        }
    }
    return pairs.size();
}

RC_GTEST_PROP(DataEdges, AgreeWithTheDefinition, ()) {
    const auto access = rc::gen::pair(rc::gen::inRange<std::uint64_t>(0, 4),
                                      rc::gen::element(Read, Read, Write, Commute, Reduce, Inoutset));
    const auto tasks = *rc::gen::container<std::vector<Accesses>>(
        rc::gen::resize(3, rc::gen::container<Accesses>(rc::gen::resize(100, access))));
    RC_ASSERT(count_edges(run_in_order(tasks)) == edges_by_definition(tasks));
}

TEST(Attributes, KeepMoreValuesThanTheirDictionaryHolds) {
    constexpr std::size_t kTasks = 70'000;
    TaskAttribute attribute;
    for (std::size_t i = 1; i < kTasks; ++i) attribute.set(TaskId(i), -static_cast<std::int64_t>(i), kTasks);
    EXPECT_EQ(attribute[TaskId(0)], std::nullopt);
    EXPECT_EQ(attribute[TaskId(7)], -7);
    EXPECT_EQ(attribute[TaskId(69'999)], -69'999);
}

TEST(Tags, ADependencyHoldsForEachRunUntilTheTagIsForgotten) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    const Tag producer{0, 1};
    const Tag consumer{0, 2};
    main.facts().tag_depends.push_back({consumer, producer, 0, false});
    main.facts().tags_forgotten.push_back({consumer, 25});
    std::vector<TaskId> tasks;
    for (Ns now_ns = 5; now_ns <= 30; now_ns += 5) {
        tasks.push_back(scenario.submit(main, now_ns, "task"));
        main.facts().tagged.push_back({tasks.size() % 2 == 1 ? producer : consumer, tasks.back()});
        Scenario::run(worker, tasks.back(), now_ns, now_ns + 1);
    }
    const Process process = scenario.finish(40);
    EXPECT_EQ(count_edges(process), 2U);
    ASSERT_EQ(process.tasks.predecessors[tasks[3]].size(), 1U);
    EXPECT_EQ(process.tasks.predecessors[tasks[3]].front(), tasks[2]);
}

}  // namespace
}  // namespace taskscope
