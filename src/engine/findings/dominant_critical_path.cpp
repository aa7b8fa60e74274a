#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

// How much longer than an even share of the work the path must be.
constexpr double kDominance = 1.2;
constexpr double kNearCriticalSlack = 0.1;

struct TaskPath {
    HeaviestPath path;
    Ns work_ns = 0;
};

// Most flaws lengthen the critical path too; this is what is left of it once the others are mended.
TaskPath path_once_mended(const Observations& seen, std::span<const Flaw> others) {
    const Process& process = seen.process;
    Costs costs{.work_ns = observed_weights(process)};
    for (const Flaw& other : others) other.change(costs);
    Ns work_ns = 0;
    costs.work_ns = {process.strands.size(), [&](StrandId strand) {
                         const bool of_task = process.tasks.kind[process.strands.task[strand]] == TaskKind::Explicit;
                         const Ns weight_ns = of_task ? costs.work_ns[strand] : 0;
                         work_ns += weight_ns;
                         return weight_ns;
                     }};
    return {heaviest_path(seen.graph, costs.work_ns, costs.dropped_waits), work_ns};
}

}  // namespace

std::optional<Flaw> find_dominant_critical_path(const Observations& seen, std::span<const Flaw> others) {
    const Process& process = seen.process;
    const auto dominates = [&](Ns span_ns, Ns work_ns) {
        return ratio(span_ns, work_ns) * static_cast<double>(seen.workers) > kDominance;
    };
    if (!dominates(seen.work.task_span_ns, seen.time.total[Cause::Executing])) return std::nullopt;
    const auto [path, work_ns] = path_once_mended(seen, others);
    if (!dominates(path.weight_ns, work_ns)) return std::nullopt;
    Column<LabelId, Ns> kernel_ns(process.labels.size(), 0);
    Heaviest<TaskId> longest;
    Ns total_ns = 0;
    for (const StrandId strand : path.strands) {
        const TaskId task = process.strands.task[strand];
        const Ns weight_ns = process.strands.weight_ns(strand);
        kernel_ns[process.tasks.kernel[task]] += weight_ns;
        total_ns += weight_ns;
        if (process.tasks.first_strand[task] == strand) longest.add(process.own_ns(task), task);
    }
    const LabelId kernel = largest_of(kernel_ns);
    const Label& label = process.labels[kernel];
    return Flaw{
        .title = "The critical path sets the time",
        .evidence = fmt::format("A chain of dependent tasks takes {}, so there is work for only {:.1f} of the {} "
                                "workers; {} is {} of the chain.",
                                format_duration(total_ns), ratio(work_ns, path.weight_ns), seen.workers,
                                with_place(label, label.source), format_percent(ratio(kernel_ns[kernel], total_ns))),
        .action = fmt::format(
            "Split {} into tasks that can run at once, or use smaller tiles. The gain is for halving it on that chain.",
            label.name),
        .source = label.source,
        .observed_ns = std::min(kernel_ns[kernel] / 2, path.weight_ns - work_ns / static_cast<Ns>(seen.workers)),
        .idealised = false,
        .change =
            [&seen, kernel](Costs& costs) {
                const Process& run = seen.process;
                const Column<TaskId, Ns> slack = slack_of_tasks(run, seen.graph, costs.work_ns);
                for (const StrandId strand : run.strands.ids()) {
                    const TaskId task = run.strands.task[strand];
                    const bool near_critical = slack[task] <= scaled(seen.work.task_span_ns, kNearCriticalSlack);
                    if (near_critical && run.tasks.kind[task] == TaskKind::Explicit && run.tasks.kernel[task] == kernel)
                        costs.work_ns.set(strand, costs.work_ns[strand] / 2);
                }
            },
        .tasks = longest.take(),
    };
}

}  // namespace taskscope
