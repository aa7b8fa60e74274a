#include <map>
#include <set>

#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

// A waiter that computes for longer than this after a wait is probably using the results.
constexpr double kMaxWorkAfterWait = 0.05;
constexpr Ns kAlwaysBriefNs = 100'000;

// The tasks that one thread submitted between two full waits.
struct Stage {
    const FullWait* opened_by = nullptr;
    TaskId first_task;
    bool ordered_by_data = true;
};

bool declares_its_data(const TaskTable& tasks, TaskId task) {
    const std::span<const Access> accesses = tasks.accesses[task];
    return !accesses.empty() &&
           std::none_of(accesses.begin(), accesses.end(), [](Access a) { return a.mode() == AccessMode::Unordered; });
}

std::vector<Stage> stages_of(const Observations& seen, TaskId waiter,
                             const std::map<StrandId, const FullWait*>& waits) {
    const TaskTable& tasks = seen.process.tasks;
    std::vector<Stage> stages(1);
    auto wait = waits.lower_bound(tasks.first_strand[waiter]);
    for (StrandId strand = tasks.first_strand[waiter]; strand; strand = seen.process.strands.next[strand]) {
        if (const TaskId child = seen.graph.spawned[strand]) {
            Stage& stage = stages.back();
            const bool of_runtime = tasks.kind[child] == TaskKind::Control || tasks.kind[child] == TaskKind::Probe ||
                                    tasks.kind[child] == TaskKind::Helper;
            if (!stage.first_task && !of_runtime) stage.first_task = child;
            stage.ordered_by_data = stage.ordered_by_data && declares_its_data(tasks, child);
        }
        while (wait != waits.end() && wait->first < strand) ++wait;
        if (wait != waits.end() && wait->first == strand) stages.push_back({wait->second});
    }
    return stages;
}

}  // namespace

std::optional<Flaw> find_needless_waits(const Observations& seen) {
    const Process& process = seen.process;
    if (seen.workers < 2 || seen.graph.full_waits.empty()) return std::nullopt;
    std::map<StrandId, const FullWait*> waits;
    std::set<TaskId> waiters;
    for (const FullWait& wait : seen.graph.full_waits) {
        if (wait.kind == WaitKind::Device) continue;
        waits[wait.before] = &wait;
        waiters.insert(process.strands.task[wait.before]);
    }
    DroppedWaits needless;
    Heaviest<Interval> longest;
    TaskId example;
    for (const TaskId waiter : waiters) {
        const std::vector<Stage> stages = stages_of(seen, waiter, waits);
        for (std::size_t i = 1; i < stages.size(); ++i) {
            const Stage& earlier = stages[i - 1];
            const Stage& later = stages[i];
            if (!earlier.first_task || !later.first_task || !earlier.ordered_by_data || !later.ordered_by_data)
                continue;
            const StrandId before = later.opened_by->before;
            const Interval waiting{process.strands.end_ns[before],
                                   process.strands.begin_ns[process.strands.next[before]]};
            const Ns stage_ns = waiting.end_ns - process.tasks.submit_ns[earlier.first_task];
            const Ns pause_ns = process.strands.end_ns[process.tasks.creator[later.first_task]] - waiting.end_ns;
            if (waiting.duration_ns() == 0 || pause_ns > std::max(kAlwaysBriefNs, scaled(stage_ns, kMaxWorkAfterWait)))
                continue;
            needless.push_back(later.opened_by->join);
            longest.add(waiting.duration_ns(), waiting);
            if (!example) example = later.first_task;
        }
    }
    if (needless.empty()) return std::nullopt;
    const Label& label = process.kernel_of(example);
    return Flaw{
        .title = "Waits between phases drain the workers",
        .evidence = fmt::format("The program waits for all its tasks {}, first before {}, although the tasks on both "
                                "sides declare their data.",
                                count_of(needless.size(), "time"), with_place(label, label.site)),
        .action =
            "Remove those waits and let the dependencies order the tasks, unless the code after a wait reads their "
            "results.",
        .source = label.site,
        .observed_ns =
            (seen.time.total[Cause::Dependencies] + seen.time.total[Cause::Runtime]) / static_cast<Ns>(seen.workers),
        .idealised = false,
        .change = [needless](Costs& costs) { drop_waits(needless, costs.dropped_waits); },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
