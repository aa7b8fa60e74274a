#include "base/text.hpp"
#include "engine/analysis/observed_path.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {

std::optional<Flaw> find_late_critical_tasks(const Observations& seen, std::span<const Flaw> /*others*/) {
    // A better order can only fill time in which workers had nothing ready.
    constexpr double kMinGain = 0.03;
    if (seen.workers < 2 || seen.share_of_workers(Cause::Dependencies) < kMinGain) return std::nullopt;
    const Process& process = seen.process;
    Column<LabelId, Ns> queued_ns(process.labels.size(), 0);
    Heaviest<TaskId> latest;
    Ns total_ns = 0;
    for (const StrandId strand : heaviest_path(seen.graph, observed_weights(process)).strands) {
        const TaskId task = process.strands.task[strand];
        if (process.tasks.kind[task] != TaskKind::Explicit || process.tasks.first_strand[task] != strand) continue;
        // Once its worker was free, no order would have started it sooner.
        const Holdup holdup = holdup_of(process, seen.graph, strand);
        const Ns wait_ns = std::max<Ns>(0, holdup.free_ns - holdup.ready_ns);
        queued_ns[process.tasks.kernel[task]] += wait_ns;
        total_ns += wait_ns;
        latest.add(wait_ns, task);
    }
    if (seen.share_of_run(total_ns) < kMinGain) return std::nullopt;
    const Label& label = process.labels[largest_of(queued_ns)];
    const bool has_priorities = !process.runtimes.empty() && process.runtimes.front().priorities;
    return Flaw{
        .title = "Critical tasks are scheduled late",
        .evidence = fmt::format(
            "Tasks on the critical path, above all {}, sat ready for {} while workers ran less urgent ones.",
            with_place(label, label.site), format_duration(total_ns)),
        .action = fmt::format(
            "Give {} and what leads to it a higher priority{}.", label.name,
            has_priorities ? ""
                           : " and have the runtime honour priorities, which it does not now; or submit them first"),
        .source = label.site,
        .observed_ns = std::min(total_ns, seen.time.total[Cause::Dependencies] / static_cast<Ns>(seen.workers)),
        .min_gain = kMinGain,
        .change = [](Costs& costs) { costs.scheduling = Scheduling::CriticalPath; },
        .tasks = latest.take(),
    };
}

}  // namespace taskscope
