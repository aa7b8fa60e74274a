#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

constexpr double kMinShareOfWorkers = 0.05;

template <typename Visit>
void for_each_callback_strand(const Process& process, Visit visit) {
    for (const TaskId task : process.tasks.ids()) {
        if (process.tasks.kind[task] != TaskKind::Callback) continue;
        for (StrandId strand = process.tasks.first_strand[task]; strand; strand = process.strands.next[strand])
            visit(task, strand);
    }
}

}  // namespace

std::optional<Flaw> find_slow_callbacks(const Observations& seen) {
    const Process& process = seen.process;
    Column<LabelId, Ns> by_name_ns(process.labels.size(), 0);
    Heaviest<Interval> longest;
    Ns total_ns = 0;
    for_each_callback_strand(process, [&](TaskId callback, StrandId strand) {
        const Ns time_ns = process.strands.weight_ns(strand);
        total_ns += time_ns;
        by_name_ns[process.tasks.kernel[callback]] += time_ns;
        longest.add(time_ns, process.strands.interval(strand));
    });
    const double share = ratio(total_ns, seen.time.total.sum());
    if (share < kMinShareOfWorkers) return std::nullopt;
    const Label& label = process.labels[largest_of(by_name_ns)];
    return Flaw{
        .title = "Callbacks hold the workers up",
        .evidence = fmt::format("The program's callbacks, above all {}, take {}, as much as {} of the workers' time.",
                                with_place(label, label.source), format_duration(total_ns), format_percent(share)),
        .action =
            "The scheduler can neither foresee nor move that time. Shorten them, or have them submit their work as "
            "tasks.",
        .source = label.source,
        .observed_ns = total_ns / static_cast<Ns>(seen.workers),
        .change =
            [&process](Costs& costs) {
                for_each_callback_strand(process,
                                         [&](TaskId /*callback*/, StrandId strand) { costs.work_ns.set(strand, 0); });
            },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
