#include "base/text.hpp"
#include "engine/findings/submitters.hpp"

namespace taskscope {

std::optional<Flaw> find_slow_submission(const Observations& seen) {
    if (seen.share_of_workers(Cause::Submission) < 0.02) return std::nullopt;
    const Process& process = seen.process;
    Column<LabelId, Ns> before_ns(process.labels.size(), 0);
    Column<LabelId, Ns> submissions(process.labels.size(), 0);
    Heaviest<Interval> stretches;
    Ns total_ns = 0;
    for_each_submitting_strand(seen, [&](StrandId strand, TaskId task, Ns time_ns) {
        total_ns += time_ns;
        before_ns[process.tasks.kernel[task]] += time_ns;
        ++submissions[process.tasks.kernel[task]];
        stretches.add(time_ns, {process.strands.end_ns[strand] - time_ns, process.strands.end_ns[strand]});
    });
    const LabelId kernel = largest_of(before_ns);
    if (before_ns[kernel] <= submissions[kernel] * kTaskCreationNs) return std::nullopt;
    const Label& label = process.labels[kernel];
    return Flaw{
        .title = "Submission is too slow",
        .evidence = fmt::format(
            "The submitting thread spends {} before each {}, and workers idle for {} of their time for want of a task.",
            format_duration(before_ns[kernel] / submissions[kernel]), with_place(label, label.site),
            format_percent(seen.share_of_workers(Cause::Submission))),
        .action = "Move that work into the tasks, or submit fewer and larger tasks.",
        .source = label.site,
        .observed_ns = std::min(total_ns, seen.time.total[Cause::Submission]),
        .change =
            [&seen](Costs& costs) {
                for_each_submitting_strand(seen, [&](StrandId strand, TaskId /*task*/, Ns time_ns) {
                    costs.work_ns.shorten(strand, time_ns);
                });
            },
        .intervals = stretches.take(),
    };
}

}  // namespace taskscope
