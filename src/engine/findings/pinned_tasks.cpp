#include "base/text.hpp"
#include "engine/analysis/observed_path.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {

std::optional<Flaw> find_pinned_tasks(const Observations& seen) {
    const Process& process = seen.process;
    const TaskTable& tasks = process.tasks;
    if (seen.workers < 2 || !tasks.pinned_worker.used()) return std::nullopt;
    Column<LabelId, Ns> queued_by_kernel_ns(process.labels.size(), 0);
    Column<ThreadId, Ns> work_by_worker_ns(process.threads.size(), 0);
    Heaviest<TaskId> latest;
    std::uint64_t count = 0;
    Ns queued_ns = 0;
    for (const TaskId task : tasks.ids()) {
        if (!tasks.counted(task) || !tasks.pinned_worker[task]) continue;
        const Holdup holdup = holdup_of(process, seen.graph, tasks.first_strand[task]);
        const Ns wait_ns = std::max<Ns>(0, holdup.free_ns - holdup.ready_ns);
        ++count;
        queued_ns += wait_ns;
        queued_by_kernel_ns[tasks.kernel[task]] += wait_ns;
        work_by_worker_ns[process.thread_of(tasks.first_strand[task])] += process.own_ns(task);
        latest.add(wait_ns, task);
    }
    // Idle time while a task was ready counts as the runtime's.
    const Ns idle_ns = std::min(queued_ns, seen.time.total[Cause::Runtime] - seen.time.runtime_calls_ns);
    if (idle_ns <= 0) return std::nullopt;
    const Label& label = process.labels[largest_of(queued_by_kernel_ns)];
    const auto busiest = std::max_element(work_by_worker_ns.begin(), work_by_worker_ns.end());
    const Thread& thread = process.threads[ThreadId(static_cast<std::size_t>(busiest - work_by_worker_ns.begin()))];
    return Flaw{
        .title = "Tasks are pinned to a worker",
        .evidence = fmt::format(
            "{}, above all {}, may run on one worker only; {} has {} of them. Other workers were idle for {} while "
            "they sat ready.",
            count_of(count, "task"), with_place(label, label.site), thread.worker.value().name,
            format_duration(*busiest), format_duration(idle_ns)),
        .action = "Let the scheduler place them, or spread them evenly over the workers.",
        .source = label.site,
        .observed_ns = idle_ns / static_cast<Ns>(seen.workers),
        .idealised = false,
        .min_gain = 0.03,
        .change = [](Costs& costs) { costs.pinning = false; },
        .tasks = latest.take(),
    };
}

}  // namespace taskscope
