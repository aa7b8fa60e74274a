// Random programs, run by a random scheduler, against slow and obvious statements of the definitions.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <numeric>

#include "scenario.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

// A submitter, some workers, and phases of tasks with declared dependencies.
struct FlatRun {
    struct Task {
        TaskId id;
        Ns submit_ns = 0;
        Interval run;
        std::size_t worker = 0;
        std::size_t phase = 0;
        std::vector<std::size_t> predecessors;
    };

    std::vector<Task> tasks;
    std::vector<Interval> phases;
    std::size_t workers;
    Ns span_ns = 0;
    Process process;

    explicit FlatRun(std::uint32_t seed, Ns most_per_phase = 15, Ns longest_pause_ns = 3) : workers(1 + seed % 4) {
        Dice dice(seed);
        Scenario scenario;
        ThreadBuilder& main = scenario.main_thread();
        std::vector<ThreadBuilder*> threads;
        for (std::size_t i = 0; i < workers; ++i) threads.push_back(&scenario.worker());
        std::vector<Ns> path_ns;  // the heaviest that ends with each task
        Ns now_ns = 0;
        for (Ns phases_left = dice(1, 3); phases_left > 0; --phases_left) {
            const std::size_t first = tasks.size();
            Ns last_end_ns = 0;
            Ns heaviest_ns = 0;
            for (Ns tasks_left = dice(1, most_per_phase); tasks_left > 0; --tasks_left) {
                const Ns pause_ns = dice(tasks.size() == first ? 1 : 0, longest_pause_ns);
                span_ns += pause_ns;
                Task task{
                    scenario.submit(main, now_ns += pause_ns, "task"), now_ns, {}, dice.index(workers), phases.size()};
                Ns start_ns = std::max(now_ns, threads[task.worker]->now_ns());
                Ns before_ns = span_ns;
                for (Ns edges = tasks.empty() ? 0 : dice(0, 2); edges > 0; --edges) {
                    const std::size_t other = task.predecessors.emplace_back(dice.index(tasks.size()));
                    Scenario::depends(main, task.id, tasks[other].id);
                    start_ns = std::max(start_ns, tasks[other].run.end_ns);
                    before_ns = std::max(before_ns, path_ns[other]);
                }
                task.run.begin_ns = start_ns + dice(0, 2);
                task.run.end_ns = task.run.begin_ns + dice(1, 6);
                Scenario::run(*threads[task.worker], task.id, task.run.begin_ns, task.run.end_ns);
                heaviest_ns = std::max(heaviest_ns, path_ns.emplace_back(before_ns + task.run.duration_ns()));
                last_end_ns = std::max(last_end_ns, task.run.end_ns);
                tasks.push_back(task);
            }
            const Ns return_ns = last_end_ns + dice(0, 1);
            Scenario::wait(main, WaitKind::All, now_ns, return_ns);
            phases.push_back({tasks[first].submit_ns, now_ns = return_ns});
            span_ns = heaviest_ns;
        }
        span_ns += 2;
        process = scenario.finish(now_ns + 2);
    }

    PerCause<Ns> causes_tick_by_tick() const {
        PerCause<Ns> total;
        for (Ns now_ns = 0; now_ns < process.duration_ns; ++now_ns) {
            Ns running = 0;
            Ns ready = 0;
            Ns unsubmitted = 0;
            bool unfinished = false;
            for (const Task& task : tasks) {
                const auto is_done = [&](std::size_t other) { return tasks[other].run.end_ns <= now_ns; };
                const bool unblocked = std::all_of(task.predecessors.begin(), task.predecessors.end(), is_done);
                const bool submitted = task.submit_ns <= now_ns;
                running += task.run.contains(now_ns) ? 1 : 0;
                ready += submitted && unblocked && now_ns < task.run.begin_ns ? 1 : 0;
                unsubmitted += !submitted && unblocked && phases[task.phase].contains(now_ns) ? 1 : 0;
                unfinished = unfinished || (submitted && now_ns < task.run.end_ns);
            }
            auto left = static_cast<Ns>(workers);
            for (const auto& [cause, count] :
                 {std::pair(Cause::Executing, running), {Cause::Runtime, ready}, {Cause::Submission, unsubmitted}}) {
                total[cause] += std::min(left, count);
                left -= std::min(left, count);
            }
            total[unfinished ? Cause::Dependencies : Cause::Serial] += left;
        }
        return total;
    }
};

RC_GTEST_PROP(FlatGraphs, SpanAndCausesAgreeWithTheOracle, ()) {
    FlatRun run(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()));
    const PerCause<Ns> expected = run.causes_tick_by_tick();
    const OpenTrace open(trace_of(std::move(run.process)));
    const ProcessAnalysis& analysis = open.main();
    RC_ASSERT(analysis.work()->span_ns == run.span_ns);
    RC_ASSERT(analysis.time().total.values == expected.values);
    RC_ASSERT(analysis.phases().all().size() == run.phases.size());
    RC_ASSERT(analysis.graph()->backward_edges == 0U);
    const ObservedPath& path = *open.path();
    RC_ASSERT(path.tasks_ns + path.submission_ns + path.serial_ns + path.latency_ns == open.trace.wall_ns());
    for (const WorkerTime& worker : analysis.time().workers) RC_ASSERT(worker.by_cause.sum() == open.trace.wall_ns());
}

// Long runs are swept in slices and parts; a quick submitter leaves tasks ready across many of them.
TEST(FlatGraphs, CausesOfLongRunsAgreeWithTheOracle) {
    for (std::uint32_t seed = 0; seed < 6; ++seed) {
        const FlatRun run(seed, 1300, 1 + seed % 3 * 2);
        const ProcessAnalysis quick(run.process, {.bins = 7});
        const ProcessAnalysis drawn(run.process, {.timeline = true, .bins = 7});
        EXPECT_EQ(quick.time().total.values, run.causes_tick_by_tick().values) << seed;
        EXPECT_EQ(drawn.time().total.values, quick.time().total.values) << seed;
        for (const Cause cause : kCauses) {
            const std::vector<double> means = quick.time().over_time[cause].means();
            const std::vector<double> drawn_means = drawn.time().over_time[cause].means();
            for (std::size_t bin = 0; bin < means.size(); ++bin) EXPECT_NEAR(means[bin], drawn_means[bin], 1e-9);
            EXPECT_NEAR(std::accumulate(means.begin(), means.end(), 0.0) / 7,
                        ratio(quick.time().total[cause], run.process.duration_ns), 1e-9);
        }
        Ns idle_ns = 0;
        for (const WorkerTime& worker : quick.time().workers) idle_ns += worker.idle_ns;
        for (const IdleStretch& stretch : drawn.time().idle_stretches.at("cpu"))
            idle_ns -=
                stretch.interval.duration_ns() * std::accumulate(stretch.workers.begin(), stretch.workers.end(), 0);
        EXPECT_EQ(idle_ns, 0) << seed;
    }
}

// With no time for the runtime or the submitter.
RunCosts costs_of_tasks(const OpenTrace& open) {
    RunCosts costs = open.model()->observed_costs();
    costs.parts.front().latencies = false;
    for (const StrandId strand : open.main().process.threads[ThreadId(0)].strands)
        costs.parts.front().work_ns.set(strand, 0);
    return costs;
}

RC_GTEST_PROP(FlatGraphs, SimulationStaysWithinGrahamsBounds, ()) {
    const OpenTrace open(trace_of(FlatRun(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>())).process));
    RunCosts all = costs_of_tasks(open);
    Costs& costs = all.parts.front();
    costs.workers = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 9));
    costs.scheduling = *rc::gen::elementOf(kAllSchedulings);
    Ns work_ns = 0;
    for (const StrandId strand : costs.work_ns.ids()) work_ns += costs.work_ns[strand];
    const Ns span_ns = heaviest_path(*open.main().graph(), costs.work_ns).weight_ns;
    const auto workers = static_cast<Ns>(costs.workers);
    const Ns time_ns = simulate(*open.model(), all).value();
    RC_ASSERT(time_ns * workers >= std::max(work_ns, span_ns * workers));
    RC_ASSERT(time_ns * workers <= work_ns + span_ns * (workers - 1));
}

// A window sees less of the run, and must not explain what it sees in another way.
RC_GTEST_PROP(FlatGraphs, TheCausesOfWindowsAddUpToThoseOfTheRun, (std::uint32_t seed)) {
    const FlatRun whole(seed);
    const Ns end_ns = whole.process.duration_ns;
    const Ns first_ns = *rc::gen::resize(100, rc::gen::inRange<Ns>(1, end_ns - 1));
    const Ns second_ns = *rc::gen::resize(100, rc::gen::inRange<Ns>(first_ns + 1, end_ns));
    PerCause<Ns> sum;
    for (const Interval& window : {Interval{0, first_ns}, Interval{first_ns, second_ns}, Interval{second_ns, end_ns}}) {
        FlatRun run(seed);
        cut_to_window(run.process, {window});
        sum += ProcessAnalysis(run.process, {}).time().total;
    }
    RC_ASSERT(sum.values == whole.causes_tick_by_tick().values);
}

// Runs a random fork-join program depth first on one worker, and works out its span by recursion.
class NestedRun {
public:
    Ns work_ns = 0;
    Ns span_ns = 0;
    Process process;

    NestedRun(std::uint32_t seed, bool children_only)
        : dice_(seed), main_(scenario_.main_thread()), worker_(scenario_.worker()) {
        scenario_.builder().process().runtimes.push_back(
            {.policy = children_only ? Policy::Fifo : Policy::StealLifo, .children_only = children_only});
        const TaskId root = scenario_.submit(main_, 0, "task");
        main_.end_thread();
        span_ns = run(root, 0, 0).subtree_ns;
        process = scenario_.finish(0);
    }

private:
    struct Ends {
        Ns task_ns;
        Ns subtree_ns;
    };

    Ends run(TaskId task, Ns start_ns, int depth) {  // NOLINT(misc-no-recursion)
        worker_.begin_task(task);
        Ns own_ns = start_ns;
        Ns children_ns = 0;
        std::vector<Ns> subtrees_ns{0};  // outside any group, then in each open one
        const auto close_group = [&] {
            Scenario::wait(worker_, WaitKind::Group, worker_.now_ns(), worker_.now_ns());
            own_ns = std::max(own_ns, subtrees_ns.back());
            subtrees_ns.pop_back();
        };
        for (Ns steps = dice_(1, 6); steps > 0; --steps) {
            const Ns length_ns = dice_(1, 9);
            worker_.at(work_ns += length_ns);
            own_ns += length_ns;
            const Ns action = dice_(0, 5);
            if (action <= 2 && depth < 4) {
                const Ends child = run(scenario_.submit(worker_, work_ns, "task"), own_ns, depth + 1);
                children_ns = std::max(children_ns, child.task_ns);
                subtrees_ns.back() = std::max(subtrees_ns.back(), child.subtree_ns);
            } else if (action == 3) {
                Scenario::wait(worker_, WaitKind::Children, work_ns, work_ns);
                own_ns = std::max(own_ns, children_ns);
            } else if (action == 4) {
                worker_.begin_group();
                subtrees_ns.push_back(0);
            } else if (subtrees_ns.size() > 1) {
                close_group();
            }
        }
        while (subtrees_ns.size() > 1) close_group();
        worker_.end_task();
        return {own_ns, std::max(own_ns, subtrees_ns.front())};
    }

    Dice dice_;
    Scenario scenario_;
    ThreadBuilder& main_;
    ThreadBuilder& worker_;
};

RC_GTEST_PROP(NestedGraphs, SpanAgreesWithRecursionAndBoundsTheSimulation, (bool children_only)) {
    NestedRun run(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()), children_only);
    const OpenTrace open(trace_of(std::move(run.process)));
    RC_ASSERT(open.work()->work_ns == run.work_ns);
    RC_ASSERT(open.work()->span_ns == run.span_ns);

    const auto time_ns = [&](std::size_t workers) {
        RunCosts costs = costs_of_tasks(open);
        costs.parts.front().workers = workers;
        return simulate(*open.model(), costs).value();
    };
    RC_ASSERT(time_ns(1) == run.work_ns);
    RC_ASSERT(time_ns(3) >= std::max(run.span_ns, run.work_ns / 3));
    RC_ASSERT(time_ns(open.main().process.tasks.size()) <= run.work_ns);
}

}  // namespace
}  // namespace taskscope
