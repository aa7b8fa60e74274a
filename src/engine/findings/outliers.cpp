#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {

std::optional<Flaw> find_outliers(const Observations& seen) {
    const Process& process = seen.process;
    Column<LabelId, Ns> excess_ns(process.labels.size(), 0);
    for (const Outlier& outlier : seen.spread.outliers) {
        if (outlier.stands_out())
            excess_ns[process.tasks.kernel[outlier.task]] += outlier.duration_ns - outlier.typical_ns;
    }
    const LabelId kernel = largest_of(excess_ns);
    if (excess_ns[kernel] == 0) return std::nullopt;
    const auto counts = [&process, kernel](const Outlier& outlier) {
        return outlier.stands_out() && process.tasks.kernel[outlier.task] == kernel;
    };
    std::size_t count = 0;
    Heaviest<TaskId> worst;
    for (const Outlier& outlier : seen.spread.outliers) {
        if (!counts(outlier)) continue;
        ++count;
        worst.add(outlier.duration_ns - outlier.typical_ns, outlier.task);
    }
    std::vector<TaskId> tasks = worst.take();
    const Outlier first =
        *std::ranges::find_if(seen.spread.outliers, [&](const Outlier& o) { return o.task == tasks.front(); });
    const Label& label = process.labels[kernel];
    return Flaw{
        .title = "A few tasks take far longer than their like",
        .evidence =
            fmt::format("{} of {} took {} more than usual for their size; the worst took {} against {}.",
                        count_of(count, "call"), with_place(label, label.source), format_duration(excess_ns[kernel]),
                        format_duration(first.duration_ns), format_duration(first.typical_ns)),
        .action =
            "Find what sets them apart: their input, first touch of memory, denormals or a lock. If it is the input, "
            "split them.",
        .source = label.source,
        .observed_ns =
            std::min(excess_ns[kernel] / static_cast<Ns>(std::min(seen.workers, count)), process.duration_ns),
        .idealised = false,
        .min_gain = 0.05,
        .change =
            [&process, &seen, counts](Costs& costs) {
                for (const Outlier& outlier : seen.spread.outliers) {
                    if (!counts(outlier)) continue;
                    for (StrandId strand = process.tasks.first_strand[outlier.task]; strand;
                         strand = process.strands.next[strand]) {
                        costs.work_ns.scale(strand, ratio(outlier.typical_ns, outlier.duration_ns));
                    }
                }
            },
        .tasks = std::move(tasks),
    };
}

}  // namespace taskscope
