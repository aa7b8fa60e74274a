#include "query/summary.hpp"

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "model/dependencies.hpp"
#include "query/warnings.hpp"

namespace taskscope {
namespace {

void merge_graphs(Summary& summary) {
    WorkAndSpan total;
    for (const auto& analysis : summary.processes) {
        // A process that only recorded regions has nothing to add, and nothing missing.
        if (analysis->workers == 0 && analysis.get() != summary.main && analysis->process.health.gap.empty()) continue;
        if (!analysis->graph) {
            summary.work = Unavailable{analysis->graph.because()};
            summary.idle_explained = false;
            return;
        }
        const WorkAndSpan& work = analysis->work;
        total = {total.work_ns + work.work_ns, total.worker_work_ns + work.worker_work_ns,
                 std::max(total.span_ns, work.span_ns), std::max(total.task_span_ns, work.task_span_ns),
                 std::max(total.depth, work.depth)};
        summary.bound_ns = std::max(summary.bound_ns, analysis->bound_ns());
    }
    summary.work = total;
}

}  // namespace

ProcessAnalysis::ProcessAnalysis(const Process& analysed, const SummaryOptions& options)
    : process(analysed), workers(analysed.worker_count()) {
    in_parallel([&] { graph = build_strand_graph(process); }, [&] { phases = Phases(process); },
                [&] { spread = find_task_spread(process); }, [&] { profile = profile_of(process); },
                [&] { edges = count_edges(process); }, [&] { area = area_bound(process); },
                [&] { iterations = iterations_of(process); });
    if (!graph) {
        time = account_for_time(process, phases, nullptr, options.bins);
        baseline = Unavailable{graph.because()};
        findings = Unavailable{graph.because()};
        area = Unavailable{graph.because()};
        return;
    }
    const auto replay = [&] {
        if (!options.findings) return;
        model.emplace(build_replay_model(process, *graph));
        baseline = *model ? replay_baseline(**model) : Unavailable{model->because()};
    };
    in_parallel([&] { time = account_for_time(process, phases, &*graph, options.bins, options.idle_stretches); },
                replay, [&] { work = work_and_span(process, *graph); },
                [&] { path = observed_path(process, phases, *graph); },
                [&] {
                    counts = count_tasks_over_time(process, *graph, {0, process.duration_ns}, options.bins);
                });
    if (!options.findings) return;
    const Observations seen{process, phases, *graph, time, work, spread, workers};
    if (baseline && baseline->trusted()) {
        const TrustedReplay trusted{**model, *baseline};
        findings = rank_findings(seen, &trusted, options.thorough);
    } else {
        findings = rank_findings(seen, nullptr, options.thorough);
    }
}

Ns ProcessAnalysis::bound_ns() const { return std::max(work.span_ns, area ? area->time_ns : 0); }

std::string Summary::verdict() const {
    if (!main->findings) return fmt::format("Findings are unavailable, because {}.", main->findings.because());
    const Findings& findings = *main->findings;
    if (!findings.ranked.empty()) return headline_of(findings.ranked.front()) + ".";
    const bool confirmed = main->baseline && main->baseline->trusted();
    if (ratio(main->path.serial_ns, main->process.duration_ns) > 0.5) {
        return fmt::format(
            "The program's own code outside tasks takes {} of this run; choose a --phase to look at the tasks alone.",
            format_percent(ratio(main->path.serial_ns, main->process.duration_ns)));
    }
    std::string text =
        confirmed ? "This run is healthy: no flaw that taskscope knows is worth mending." : "No flaw is plain to see.";
    if (const std::optional<KernelAdvice>& advice = findings.advice) {
        text += fmt::format(" To go faster, speed up {}", main->process.labels[advice->kernel].name);
        text +=
            advice->gain_ns ? fmt::format(": twice as fast would save {}.", format_duration(*advice->gain_ns)) : ".";
    }
    if (main->workers == 1 && ratio(main->work.work_ns, main->work.span_ns) >= 1.5) {
        text += fmt::format(" It ran on one worker, and has parallelism for {:.0f}: see `taskscope predict`.",
                            ratio(main->work.work_ns, main->work.span_ns));
    }
    return text;
}

std::optional<double> Summary::path_share(const std::string& kernel) const {
    if (!main->graph) return std::nullopt;
    const auto found = path_ns_by_name.find(kernel);
    return found != path_ns_by_name.end() ? ratio(found->second, main->process.duration_ns) : 0;
}

Summary summarise(const Trace& trace, const SummaryOptions& options, std::string selection) {
    Summary summary{trace, std::move(selection)};
    const Process& main = trace.main_process();
    summary.processes.resize(trace.processes.size());
    parallel_for(trace.processes.size(), [&](std::size_t i) {
        SummaryOptions own = options;
        own.findings = options.findings && &trace.processes[i] == &main;
        summary.processes[i] = std::make_unique<ProcessAnalysis>(trace.processes[i], own);
    });
    for (const auto& analysis : summary.processes) {
        if (&analysis->process == &main) summary.main = analysis.get();
        summary.profile.merge(analysis->profile);
        summary.edges += analysis->edges;
        summary.workers += analysis->workers;
        for (const Cause cause : kCauses) summary.time[cause] += analysis->time.total[cause];
    }
    merge_graphs(summary);
    for (const LabelId label : summary.main->path.kernel_ns.ids()) {
        if (summary.main->path.kernel_ns[label] > 0)
            summary.path_ns_by_name[main.labels[label].name] = summary.main->path.kernel_ns[label];
    }
    summary.warnings = warnings_of(summary, options);
    return summary;
}

std::string headline_of(const Finding& finding) {
    if (!finding.gain) return finding.flaw.title;
    return fmt::format("{}: {} {} faster", finding.flaw.title, finding.flaw.idealised ? "at most" : "about",
                       format_duration(finding.gain->recorded_ns));
}

}  // namespace taskscope
