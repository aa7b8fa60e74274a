// Runs whose mean latencies would mislead a replay.
#include "scenario.hpp"

namespace taskscope {
namespace {

double replay_error_of(Process process) { return OpenTrace(trace_of(std::move(process)), {}).baseline()->error; }

// One worker, and one thread that submits a task every `step_ns(i)`. The worker takes `latency_ns(i)` to start it.
template <typename Step, typename Latency>
Process stream_of_tasks(int count, Step step_ns, Latency latency_ns) {
    constexpr Ns kTaskNs = 100;
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    Ns submit_ns = 0;
    Ns free_ns = 0;
    for (int i = 0; i < count; ++i) {
        const TaskId task = scenario.submit(main, submit_ns += step_ns(i), "task");
        const Ns begin_ns = std::max(submit_ns, free_ns) + latency_ns(i);
        Scenario::run(worker, task, begin_ns, free_ns = begin_ns + kTaskNs);
    }
    Scenario::wait(main, WaitKind::All, submit_ns, free_ns);
    return scenario.finish(free_ns);
}

TEST(Replay, FollowsARuntimeThatIsSlowerWhileTasksAreSubmitted) {
    constexpr int kSlow = 10'240;
    const auto step_ns = [](int i) -> Ns { return i < kSlow ? 990 : 0; };
    const auto latency_ns = [](int i) -> Ns { return i < kSlow ? 900 : 10; };
    EXPECT_LT(replay_error_of(stream_of_tasks(4 * kSlow, step_ns, latency_ns)), 0.01);
}

TEST(Replay, DoesNotMultiplyRareLongWakeUps) {
    // Each long wake-up is followed by a slow start, just where the submitter pauses. At the mean, the worker runs dry.
    const auto step_ns = [](int i) -> Ns { return i % 1000 < 2 ? 100'100 : i % 1000 == 2 ? 1100 : 100; };
    const auto latency_ns = [](int i) -> Ns { return i % 1000 == 0 ? 100'000 : i % 1000 == 1 ? 1000 : 0; };
    EXPECT_LT(replay_error_of(stream_of_tasks(20'000, step_ns, latency_ns)), 0.01);
}

TEST(Replay, KeepsTheWorkInsideAWaitThatProbesAsItGoes) {
    Scenario scenario;
    ThreadBuilder& main = scenario.main_thread();
    ThreadBuilder& worker = scenario.worker();
    Scenario::run(worker, scenario.submit(main, 0, "task"), 0, 1000);
    Scenario::wait(main, WaitKind::All, 0, 1000);
    main.at(1100).begin_wait(WaitKind::Tasks);
    for (const Ns time_ns : {1500, 1900}) main.wait_for(scenario.submit(main, time_ns, "", TaskKind::Probe));
    main.at(2000).end_wait();
    EXPECT_LT(replay_error_of(scenario.finish(2000)), 0.01);
}

}  // namespace
}  // namespace taskscope
