#include "engine/series/run_figures.hpp"

#include "engine/analysis/statistics.hpp"
#include "engine/predict/exposure.hpp"
#include "trace/model/properties.hpp"

namespace taskscope {
namespace {

constexpr double kClearWithoutRepeats = 1.25;

std::vector<double> logarithms_of(std::vector<double> values) {
    for (double& value : values) value = std::log(std::max(value, 1.0));
    return values;
}

void add_kernels(RunFigures& figures, const Summary& summary) {
    Ns other_ns = figures.useful_ns;
    for (const bool regions : {false, true}) {
        const BigVector<NamedTimes>& list = regions ? summary.profile.parallel_regions : summary.profile.kernels;
        const NamedUse& uses = regions ? summary.sampled.parallel_regions : summary.sampled.kernels;
        const std::vector<std::string> ids = ids_of(list);
        for (std::size_t i = 0; i < ids.size(); ++i) {
            const Ns total_ns = list[i].durations.total_ns();
            figures.kernels[(regions ? "parallel " : "") + ids[i]] = {
                list[i].name,
                list[i].source.str(),
                regions ? list[i].executions : list[i].durations.count(),
                total_ns,
                summary.sampled.has_events() ? uses.of(list[i].name, total_ns) : std::nullopt,
                is_dense_arithmetic(list[i].flops.value_or(0), total_ns)};
            other_ns -= total_ns;
        }
    }
    KernelFigures other{.name = "the code outside tasks and parallel regions", .total_ns = std::max<Ns>(0, other_ns)};
    if (figures.kernels.empty()) other.name = "the program's code";
    if (summary.sampled.has_events())
        other.use = figures.kernels.empty() ? summary.sampled.executing : summary.sampled.serial;
    figures.kernels[kOtherCode] = other;
}

}  // namespace

bool RunFigures::uses(std::string_view runtime) const {
    return std::ranges::find(runtimes, runtime, &Runtime::name) != runtimes.end();
}

Ns RunFigures::total_ns_of(const std::string& id) const {
    const auto found = kernels.find(id);
    return found != kernels.end() ? found->second.total_ns : 0;
}

RunFigures figures_of(const Summary& summary) {
    const Process& main = summary.main_process();
    RunFigures figures{.path = summary.trace.path,
                       .command = main.command,
                       .environment = main.environment,
                       .host = main.host,
                       .processor = main.processor,
                       .date = property_of(summary.trace, "date"),
                       .label = property_of(summary.trace, "label"),
                       .commit = property_of(summary.trace, "commit"),
                       .runtimes = main.runtimes,
                       .cores = main.cores,
                       .complete = summary.trace.complete(),
                       .exceeds_cache = exceeds_cache(main),
                       .workers = summary.workers,
                       .workers_per_process = summary.processes[summary.main].workers,
                       .wall_ns = summary.trace.wall_ns(),
                       .time = summary.time,
                       .events = summary.profile.tasks,
                       .efficiency = summary.efficiency};
    std::ranges::sort(figures.environment);
    for (const ProcessReport& process : summary.processes) {
        for (const WorkerReport& worker : process.by_worker) figures.useful_ns += worker.time.useful_ns;
    }
    for (const LoopTotals& loop : summary.profile.loops) figures.events += loop.count;
    figures.has_scheduled_loops = std::ranges::any_of(
        summary.profile.loops, [](const LoopTotals& l) { return l.schedule != LoopSchedule::Unknown; });
    figures.calls_blas =
        std::ranges::any_of(summary.profile.regions, [](const NamedTimes& r) { return r.flops.has_value(); });
    add_kernels(figures, summary);
    for (const Finding& finding : summary.findings ? std::span(summary.findings->ranked) : std::span<const Finding>())
        figures.findings.push_back(finding.flaw.id);
    return figures;
}

const RunFigures& Repeats::median_run() const {
    std::vector<const RunFigures*> sorted;
    sorted.reserve(runs.size());
    for (const RunFigures& run : runs) sorted.push_back(&run);
    std::ranges::sort(sorted, {}, &RunFigures::wall_ns);
    return *sorted[(sorted.size() - 1) / 2];
}

Ns Repeats::median_ns() const { return std::llrint(median_of(each(&RunFigures::wall_ns))); }

bool is_clearly_larger(const std::vector<double>& first, const std::vector<double>& second) {
    if (first.size() < 2 || second.size() < 2) return median_of(second) > kClearWithoutRepeats * median_of(first);
    return estimate_difference(logarithms_of(first), logarithms_of(second)).lower_bound() > 0;
}

std::optional<double> noise_of(std::span<const Repeats* const> groups) {
    std::vector<double> deviations;
    for (const Repeats* group : groups) {
        if (group->runs.size() < 2) continue;
        const Estimate estimate = estimate_mean(logarithms_of(group->each(&RunFigures::wall_ns)));
        deviations.push_back(estimate.standard_error * std::sqrt(group->runs.size()));
    }
    return deviations.empty() ? std::nullopt : std::optional(median_of(deviations));
}

}  // namespace taskscope
