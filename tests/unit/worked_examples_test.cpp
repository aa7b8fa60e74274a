// The examples of docs/analysis.md.
#include "engine/findings/registry.hpp"
#include "engine/predict/prediction.hpp"
#include "engine/query/why.hpp"
#include "scenario.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

WorkAndSpan work_of(const Process& process) { return *ProcessAnalysis(process, {}).work(); }

// P runs 2, spawns C (5), runs 1, waits, runs 2. C runs inside the wait; after 3 it may spawn G (6).
WorkAndSpan nested(WaitKind wait, bool with_grandchild) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    const TaskId p = scenario.submit(main, 0, "P");
    main.end_thread();
    worker.begin_task(p);
    if (wait == WaitKind::Group) worker.begin_group();
    const TaskId c = scenario.submit(worker, 2, "C");
    worker.at(3).begin_wait(wait);
    worker.begin_task(c);
    const TaskId g = with_grandchild ? scenario.submit(worker, 6, "G") : TaskId();
    worker.at(8).end_task();
    if (g) Scenario::run(worker, g, 8, 14);
    worker.end_wait();
    worker.at(worker.now_ns() + 2).end_task();
    const Process process = scenario.finish(0);
    EXPECT_EQ(process.own_ns(p), 5);
    return work_of(process);
}

TEST(Span, AChildThatRunsInsideItsParentsWaitCountsOnce) {
    EXPECT_EQ(nested(WaitKind::Children, false).work_ns, 10);
    EXPECT_EQ(nested(WaitKind::Children, false).span_ns, 9);
}

TEST(Span, TaskwaitJoinsChildrenAndTaskgroupJoinsDescendants) {
    EXPECT_EQ(nested(WaitKind::Children, true).work_ns, 16);
    EXPECT_EQ(nested(WaitKind::Children, true).span_ns, 11);
    EXPECT_EQ(nested(WaitKind::Group, true).span_ns, 13);
}

TEST(Span, ADetachedTaskIsDoneAtItsEvent) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    const TaskId detached = scenario.submit(main, 0, "detached");
    const TaskId fulfiller = scenario.submit(main, 0, "fulfiller");
    const TaskId successor = scenario.submit(main, 0, "successor");
    Scenario::depends(main, successor, detached);
    main.end_thread();
    Scenario::run(worker, detached, 0, 1);
    worker.begin_task(fulfiller);
    worker.at(5).release(detached);
    worker.at(6).end_task();
    Scenario::run(worker, successor, 6, 9);
    const Process process = scenario.finish(9);
    EXPECT_EQ(work_of(process).span_ns, 4 + 3);
}

TEST(Span, AnUntiedTaskIsOneChainAcrossWorkers) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& first = scenario.worker();
    ThreadBuilder& second = scenario.worker();
    const TaskId task = scenario.submit(main, 0, "untied");
    main.end_thread();
    second.begin_task(task);
    second.at(2).suspend_task();
    Scenario::run(first, task, 5, 8);
    const Process process = scenario.finish(8);
    EXPECT_EQ(profile_of(process).tasks, 1U);
    EXPECT_EQ(process.begin_ns(task), 0);
    EXPECT_EQ(work_of(process).span_ns, 5);
}

class Running : public testing::Test, public RunningExample {
protected:
    const OpenTrace open{trace_of(std::move(process))};
    const ProcessAnalysis& analysis = open.main();
    const TaskTable& tasks = analysis.process.tasks;

    Ns simulated(const Change& change) const {
        RunCosts costs = open.model()->observed_costs();
        change(costs.parts.front());
        return simulate(*open.model(), costs).value();
    }

    Change remove(TaskId task) const {
        return [this, task](Costs& costs) { costs.work_ns.set(tasks.first_strand[task], 0); };
    }
};

TEST_F(Running, EveryUnitOfWorkerTimeHasItsCause) {
    const PerCause<Ns>& time = analysis.time().total;
    EXPECT_EQ(time[Cause::Executing], 13);
    EXPECT_EQ(time[Cause::Serial], 4);
    EXPECT_EQ(time[Cause::Submission], 2);
    EXPECT_EQ(time[Cause::Runtime], 2);
    EXPECT_EQ(time[Cause::Dependencies], 5);
    for (const WorkerTime& worker : analysis.time().workers) EXPECT_EQ(worker.by_cause.sum(), 13);
}

TEST_F(Running, TheObservedPathTilesTheRun) {
    EXPECT_EQ(analysis.work()->span_ns, 12);
    EXPECT_EQ(analysis.work()->depth, 3U);
    EXPECT_EQ(open.path()->serial_ns, 2);
    EXPECT_EQ(open.path()->tasks_ns, 10);
    EXPECT_EQ(open.path()->latency_ns, 1);
    EXPECT_EQ(open.path()->kernel_ns("C"), 0);
}

TEST_F(Running, SlackIsTheRoomBeforeTheSpanGrows) {
    const auto slack = slack_of_tasks(analysis.process, *analysis.graph(), observed_weights(analysis.process));
    EXPECT_EQ(slack[b], 0);
    EXPECT_EQ(slack[c], 3);
}

TEST_F(Running, TheSimulatorReplaysAndPredicts) {
    EXPECT_EQ(simulated([](Costs&) {}), 13);
    EXPECT_EQ(simulated([](Costs& costs) { costs.workers = 1; }), 17);
    EXPECT_EQ(simulated([](Costs& costs) { costs.workers = 8; }), 13);
    EXPECT_EQ(predict(*open.model(), *open.baseline(), {.speedups = {{"B", 2}}}).predicted_ns, 11);
}

TEST_F(Running, GainsDoNotAdd) {
    EXPECT_EQ(13 - simulated(remove(b)), 2);
    EXPECT_EQ(13 - simulated(remove(c)), 0);
    EXPECT_EQ(13 - simulated([&](Costs& costs) { remove(b)(costs), remove(c)(costs); }), 4);
}

TEST_F(Running, WhyNamesThePredecessorAndTheLatency) {
    const TaskIndex index(analysis.process);
    const Available<Explanation> why = explain_start(
        analysis.process, *analysis.graph(), Exclusions(analysis.process, *analysis.graph()), index, index.find("D"));
    ASSERT_EQ(why->delays.size(), 2U);
    EXPECT_EQ(why->delays[0].kind, Delay::Kind::Predecessor);
    EXPECT_EQ(why->delays[0].culprit, b);
    EXPECT_EQ(why->delays[0].interval, (Interval{4, 10}));
    EXPECT_EQ(why->delays[1].kind, Delay::Kind::Runtime);
    EXPECT_EQ(why->delays[1].interval, (Interval{10, 11}));
}

TEST(Replay, GivesEachOfManyKernelsItsOwnLatency) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    Ns now_ns = 0;
    for (Ns latency_ns = 1; latency_ns <= 600; ++latency_ns) {
        const TaskId task = scenario.submit(main, 0, "kernel " + std::to_string(latency_ns));
        Scenario::run(worker, task, now_ns + latency_ns, now_ns + latency_ns + 10);
        now_ns += latency_ns + 10;
    }
    Scenario::wait(main, WaitKind::All, 0, now_ns);
    const OpenTrace open(trace_of(scenario.finish(now_ns)));
    ASSERT_TRUE(open.baseline());
    EXPECT_EQ(open.baseline()->simulated_ns, now_ns);
}

Process long_chain_of_tiny_tasks() {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    scenario.worker();
    Ns now_ns = 0;
    TaskId previous;
    for (std::size_t i = 0; i <= kThoroughTaskLimit; ++i, now_ns += 800) {
        const TaskId task = scenario.submit(main, 0, "link");
        if (previous) Scenario::depends(main, task, previous);
        Scenario::run(worker, previous = task, now_ns + 700, now_ns + 800);
    }
    Scenario::wait(main, WaitKind::All, 0, now_ns);
    return scenario.finish(now_ns);
}

TEST(Findings, OfALargeRunNameItsCriticalPathUnlessAnotherGainDwarfsIt) {
    EXPECT_EQ(ranked_ids(OpenTrace(trace_of(long_chain_of_tiny_tasks()))), std::vector<std::string>{"tiny-tasks"});
    Process killed = long_chain_of_tiny_tasks();
    killed.health.unfinished = "it was killed, so there is no replay and no gain";
    EXPECT_EQ(ranked_ids(OpenTrace(trace_of(std::move(killed)))),
              (std::vector<std::string>{"tiny-tasks", "critical-path"}));
}

std::optional<Flaw> flaw_in(Process process, ProcessRule rule) {
    const OpenTrace open(trace_of(std::move(process)));
    const ProcessAnalysis& run = open.main();
    return rule({open.trace, run.process, run.phases(), *run.graph(), run.time(), *run.work(), run.spread(),
                 run.process.worker_count()});
}

constexpr Ns kMs = 1'000'000;

// Each worker has a core to itself and one task of 100 ms, and waits for that core during 40 of them.
Process queued_workers(std::uint32_t count) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    for (std::uint32_t i = 0; i < count; ++i)
        Scenario::run(scenario.worker(), scenario.submit(main, 0, "task"), 0, 100 * kMs);
    Process process = scenario.finish(100 * kMs);
    process.cores = count;
    for (std::uint32_t i = 0; i < count; ++i)
        process.usage.push_back({.system_id = 2 + i, .cpu_ns = 60 * kMs, .queued_ns = 40 * kMs, .allowed_cpus = {i}});
    return process;
}

TEST(Oversubscription, LeavesOutTheQueueingBehindOurOwnDrainer) {
    const auto starved_ns = [](Ns drainer_cpu_ns) {
        Process process = queued_workers(1);
        process.health.drainer_cpu_ns = drainer_cpu_ns;
        return flaw_in(std::move(process), find_oversubscription).value_or(Flaw()).observed_ns;
    };
    EXPECT_EQ(starved_ns(0), 40 * kMs);
    EXPECT_EQ(starved_ns(10 * kMs), 30 * kMs);
    EXPECT_EQ(starved_ns(35 * kMs), 0);
}

TEST(Oversubscription, NamesAQuotaOnlyIfTheRunUsesItUp) {
    const auto evidence = [](const char* quota_percent) {
        Process process = queued_workers(2);
        process.properties["cpu_quota_percent"] = quota_percent;
        return flaw_in(std::move(process), find_oversubscription).value().evidence;
    };
    EXPECT_NE(evidence("120").find("a CPU quota of 1.2, for 2 workers"), std::string::npos);
    EXPECT_EQ(evidence("190").find("quota"), std::string::npos);
}

TEST(Window, KeepsOnlyItsOwnTime) {
    RunningExample example;
    cut_to_window(example.process, {{4, 10}});
    const ProcessAnalysis analysis(example.process, {});
    EXPECT_EQ(profile_of(example.process).tasks, 2U);
    EXPECT_EQ(analysis.time().total[Cause::Executing], 9);
    EXPECT_EQ(analysis.time().total[Cause::Runtime], 1);
    EXPECT_EQ(analysis.time().total[Cause::Dependencies], 2);
    EXPECT_EQ(analysis.work()->span_ns, 6);
}

TEST(ObservedPath, IndependentTasksOnOneWorkerAreResourceSteps) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    for (Ns begin_ns = 0; begin_ns < 6; begin_ns += 2)
        Scenario::run(worker, scenario.submit(main, 0, "task"), begin_ns, begin_ns + 2);
    main.end_thread();
    const OpenTrace open(trace_of(scenario.finish(6)));
    const ProcessAnalysis& analysis = open.main();
    EXPECT_EQ(open.path()->tasks_ns, 6);
    EXPECT_EQ(open.path()->resource_steps, 2U);
    EXPECT_EQ(analysis.work()->span_ns, 2);
}

//  cpu  [x: 10][y: 10]
//  gpu  [x: 1][y: 10]      Both x go to the GPU (2), and the y are split so that 20 - 20f = 2 + 20f.
TEST(AreaBound, GivesTheAcceleratorWhatItIsBestAt) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& cpu = scenario.worker();
    ThreadBuilder& gpu = scenario.worker("cuda");
    Scenario::run(cpu, scenario.submit(main, 0, "x"), 0, 1000);
    Scenario::run(cpu, scenario.submit(main, 0, "y"), 1000, 2000);
    Scenario::run(gpu, scenario.submit(main, 0, "x"), 0, 100);
    Scenario::run(gpu, scenario.submit(main, 0, "y"), 100, 1100);
    EXPECT_NEAR(area_bound(scenario.finish(2000), 0)->time_ns, 1100, 1);
}

TEST(Honesty, AGapLeavesNoNumberThatNeedsTheGraph) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    Scenario::run(worker, scenario.submit(main, 0, "task"), 0, 4);
    worker.lose_until(8, "a frame is missing");
    const OpenTrace open(trace_of(scenario.finish(10)));
    const ProcessAnalysis& analysis = open.main();
    EXPECT_EQ(analysis.graph().because(), "the trace has a gap: a frame is missing");
    EXPECT_FALSE(open.findings());
    EXPECT_EQ(analysis.time().total[Cause::Executing], 4);
    EXPECT_EQ(analysis.time().total[Cause::Unknown], 6);
}

// Two tasks on different data, with a wait for all between them.
bool has_needless_wait_before(TaskKind second_kind) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    scenario.worker();
    Scenario::run(worker, scenario.submit(main, 0, "A"), 0, 10);
    main.access(1, AccessMode::Write);
    Scenario::wait(main, WaitKind::All, 0, 10);
    const TaskId second = scenario.submit(main, 10, "B", second_kind);
    main.access(2, AccessMode::Write);
    if (second_kind == TaskKind::Explicit) Scenario::run(worker, second, 10, 20);
    Scenario::wait(main, WaitKind::All, 10, 20);
    return flaw_in(scenario.finish(20), find_needless_waits).has_value();
}

TEST(NeedlessWaits, AreBetweenTheProgramsTasksAndNotBeforeTheRuntimesCleanUp) {
    EXPECT_TRUE(has_needless_wait_before(TaskKind::Explicit));
    EXPECT_FALSE(has_needless_wait_before(TaskKind::Control));
}

}  // namespace
}  // namespace taskscope
