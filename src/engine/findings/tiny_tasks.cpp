#include "base/text.hpp"
#include "engine/findings/submitters.hpp"

namespace taskscope {
namespace {

constexpr double kMinOverheadRatio = 0.1;
constexpr Ns kAdvisedRatio = 50;
// No runtime costs a tenth of this per task; if it seems to, its threads lacked a core.
constexpr Ns kLargestTinyTaskNs = 200'000;

template <typename Visit>
void for_each_creation_strand(const Observations& seen, Visit visit) {
    for_each_submitting_strand(seen, [&](StrandId strand, TaskId /*task*/, Ns time_ns) {
        if (time_ns < kTaskCreationNs) visit(strand, time_ns);
    });
}

// What workers lose to the runtime, plus what other threads spend submitting. A gap counts only while the next task was
// ready, so that workers which idle for other reasons do not inflate it.
Ns overhead_ns(const Observations& seen) {
    const StrandTable& strands = seen.process.strands;
    Ns total_ns = 0;
    for (const Thread& thread : seen.process.threads) {
        Ns free_ns = 0;
        for (const StrandId strand : thread.strands) {
            const Ns end_ns = strands.end_ns[strand];
            if (strands.has(strand, strand_flag::kRuntimeAfter) && seen.graph.spawned[strand])
                total_ns += strands.begin_ns[strands.next[strand]] - end_ns;
            if (thread.worker && strand != thread.strands.first && !strands.has(strand - 1, strand_flag::kRuntimeAfter))
                total_ns += strands.begin_ns[strand] - std::max(seen.graph.ready_ns[node_of(strand)], free_ns);
            free_ns = end_ns;
        }
    }
    for_each_creation_strand(seen, [&](StrandId /*strand*/, Ns time_ns) { total_ns += time_ns; });
    return total_ns;
}

// They are all alike, so the evidence is a few that one thread ran in a row, from the middle of its life.
std::vector<TaskId> run_of_calls(const Process& process, LabelId kernel) {
    constexpr std::size_t kShown = 20;
    std::vector<TaskId> best;
    for (const Thread& thread : process.threads) {
        std::vector<TaskId> calls;
        const std::size_t count = thread.strands.size();
        for (std::size_t i = 0; i < count && calls.size() < kShown; ++i) {
            const StrandId strand = thread.strands.first + (count / 2 + i) % count;
            const TaskId task = process.strands.task[strand];
            if (process.tasks.counted(task) && process.tasks.kernel[task] == kernel &&
                process.tasks.first_strand[task] == strand)
                calls.push_back(task);
        }
        if (calls.size() > best.size()) best = std::move(calls);
    }
    return best;
}

}  // namespace

std::optional<Flaw> find_tiny_tasks(const Observations& seen) {
    const Process& process = seen.process;
    Column<LabelId, Ns> calls(process.labels.size(), 0);
    Column<LabelId, Ns> time_ns(process.labels.size(), 0);
    Ns tasks = 0;
    for (const TaskId task : process.tasks.ids()) {
        if (!process.tasks.counted(task)) continue;
        ++tasks;
        const LabelId kernel = process.tasks.kernel[task];
        ++calls[kernel];
        time_ns[kernel] += process.own_ns(task);
    }
    if (tasks < 100) return std::nullopt;
    const LabelId kernel = largest_of(calls);
    const Ns mean_ns = std::max<Ns>(1, time_ns[kernel] / calls[kernel]);
    if (mean_ns > kLargestTinyTaskNs) return std::nullopt;
    const Ns total_ns = overhead_ns(seen);
    const Ns per_task_ns = total_ns / tasks;
    if (ratio(per_task_ns, mean_ns) < kMinOverheadRatio) return std::nullopt;
    const Label& label = process.labels[kernel];
    return Flaw{
        .title = "Tasks are too small for the runtime",
        .evidence = fmt::format("{} runs {} times for {} each, and the runtime costs {} per task.",
                                with_place(label, label.site), format_count(static_cast<std::uint64_t>(calls[kernel])),
                                format_duration(mean_ns), format_duration(per_task_ns)),
        .action = fmt::format("Make each task take {} or more: use larger tiles, group iterations, or stop the "
                              "recursion earlier. Larger tasks "
                              "often run faster too, which this gain leaves out.",
                              format_duration(kAdvisedRatio * per_task_ns)),
        .source = label.site,
        .observed_ns = std::min(total_ns, process.duration_ns),
        .idealised = false,
        .change =
            [&seen](Costs& costs) {
                costs.latencies = costs.task_creation = false;
                for_each_creation_strand(
                    seen, [&](StrandId strand, Ns creation_ns) { costs.work_ns.shorten(strand, creation_ns); });
            },
        .tasks = run_of_calls(process, kernel),
    };
}

}  // namespace taskscope
