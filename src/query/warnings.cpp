#include "query/warnings.hpp"

#include <set>

#include "base/text.hpp"

namespace taskscope {
namespace {

std::vector<std::string> warnings_of_process(const ProcessAnalysis& analysis) {
    const Process& process = analysis.process;
    const Health& health = process.health;
    std::vector<std::string> warnings;
    if (!health.unfinished.empty()) warnings.push_back("the trace is incomplete: " + health.unfinished);
    if (!health.gap.empty()) {
        const bool usable_start =
            health.intact_until_ns != kNever && health.intact_until_ns > 0 && !process.whole_duration_ns;
        warnings.push_back(
            "records are missing: " + health.gap +
            (usable_start ? fmt::format("; the start can still be analysed with --to {}ns", health.intact_until_ns)
                          : ""));
    }
    warnings.insert(warnings.end(), health.warnings.begin(), health.warnings.end());
    if (analysis.profile.unfinished_tasks > 0) {
        warnings.push_back(count_of(analysis.profile.unfinished_tasks, "submitted task") +
                           " never finished; they are in no count");
    }
    if (ratio(health.stalled_ns, process.duration_ns) > 0.001) {
        warnings.push_back(fmt::format("threads waited {} for the trace to be written, which counts as runtime",
                                       format_duration(health.stalled_ns)));
    }
    if (health.unmatched_records > 0 && health.gap.empty())
        warnings.push_back(count_of(health.unmatched_records, "end") + " without a begin were ignored");
    if (health.backward_steps > 0)
        warnings.push_back("a thread's clock stepped back " + count_of(health.backward_steps, "time"));
    if (analysis.graph && analysis.graph->backward_edges > 0) {
        warnings.push_back(count_of(analysis.graph->backward_edges, "strand") +
                           " started before something that they depend on had ended; "
                           "the critical path and predictions may be too long");
    }
    return warnings;
}

}  // namespace

std::vector<std::string> warnings_of(const Summary& summary, const SummaryOptions& options) {
    std::vector<std::string> warnings = summary.trace.unreadable_files;
    std::set<std::string> said;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        for (const std::string& warning : warnings_of_process(*summary.processes[i])) {
            if (said.insert(warning).second)
                warnings.push_back(summary.processes.size() > 1 ? fmt::format("process {}: {}", i, warning) : warning);
        }
    }
    const ProcessAnalysis& main = *summary.main;
    const bool saw_work =
        summary.profile.tasks + summary.profile.unfinished_tasks > 0 || !summary.profile.parallel_regions.empty();
    if (!saw_work && warnings.empty() && summary.selection.empty()) {
        warnings.emplace_back(
            main.process.runtimes.empty()
                ? "no task runtime was seen; `taskscope doctor ./app` says what can be observed"
                : "the runtime started, but the program submitted no task; check its arguments and its output");
    }
    if (!options.findings || !main.graph || !saw_work) return warnings;
    if (!main.baseline) {
        warnings.push_back("gains are unavailable, because " + main.baseline.because());
    } else if (!main.baseline->trusted()) {
        warnings.push_back(
            fmt::format("gains are unavailable, because a replay of the run misses its time by {}; findings are ranked "
                        "by observed time",
                        format_percent(main.baseline->error)));
    }
    const auto with_workers =
        std::count_if(summary.processes.begin(), summary.processes.end(), [](const auto& p) { return p->workers > 0; });
    if (with_workers > 1) {
        warnings.push_back(
            fmt::format("findings, phases and the critical path are those of process {}, which executed most; choose "
                        "another with --process",
                        &main.process - summary.trace.processes.data()));
    }
    return warnings;
}

}  // namespace taskscope
