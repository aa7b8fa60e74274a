#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {

std::optional<Flaw> find_slow_worker(const Observations& seen) {
    const std::vector<SlowWorker>& slow = seen.spread.slow_workers;
    if (slow.empty()) return std::nullopt;
    const Process& process = seen.process;
    Ns lost_ns = 0;
    for (const WorkerTime& worker : seen.time.workers) {
        const auto found =
            std::find_if(slow.begin(), slow.end(), [&](const SlowWorker& s) { return s.thread == worker.thread; });
        if (found != slow.end()) lost_ns += scaled(worker.by_cause[Cause::Executing], 1 - 1 / found->slowdown);
    }
    const SlowWorker& slowest = *std::max_element(slow.begin(), slow.end(),
                                                  [](const auto& a, const auto& b) { return a.slowdown < b.slowdown; });
    const Thread& thread = process.threads[slowest.thread];
    Heaviest<TaskId> longest;
    for (const StrandId strand : thread.strands) {
        const TaskId task = process.strands.task[strand];
        if (process.tasks.counted(task) && process.tasks.first_strand[task] == strand)
            longest.add(process.own_ns(task), task);
    }
    return Flaw{
        .title = "A worker is slower than the others",
        .evidence = fmt::format("{} takes {:.1f} times as long as the others for the same tasks{}.",
                                thread.worker.value().name, slowest.slowdown,
                                slow.size() > 1 ? fmt::format(", and {} more are slow", slow.size() - 1) : ""),
        .action =
            "Check its core: a sibling hyperthread or another process on it, a slower core, or remote memory. Bind it "
            "elsewhere.",
        .observed_ns = lost_ns / static_cast<Ns>(seen.workers),
        .idealised = false,
        .min_gain = 0.02,
        .change =
            [&process, &slow](Costs& costs) {
                for (const SlowWorker& worker : slow) {
                    for (const StrandId strand : process.threads[worker.thread].strands) {
                        if (process.tasks.kind[process.strands.task[strand]] != TaskKind::Explicit) continue;
                        costs.work_ns.scale(strand, 1 / worker.slowdown);
                    }
                }
            },
        .tasks = longest.take(),
    };
}

}  // namespace taskscope
