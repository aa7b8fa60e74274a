#include "cli/view_options.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/many_traces.hpp"
#include "cli/outline_reader.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::cli {
namespace {

Invocation invocation_of(const std::string& path, const Selection& selection) {
    Invocation named{shell_words({path})};
    if (!selection.processes.empty()) named.trace += fmt::format(" --process {}", fmt::join(selection.processes, ","));
    for (const char* symbol : {"s", "ms", "us", "ns"}) {
        if (selection.time_unit && import::unit_with_symbol(symbol) == selection.time_unit)
            named.trace += fmt::format(" --time-unit {}", symbol);
    }
    if (selection.phase) named.limits += fmt::format(" --phase {}-{}", selection.phase->first, selection.phase->last);
    if (selection.region) named.limits += " --region " + shell_words({*selection.region});
    if (selection.from_ns) named.limits += fmt::format(" --from {}ns", *selection.from_ns);
    if (selection.to_ns) named.limits += fmt::format(" --to {}ns", *selection.to_ns);
    if (!selection.phase && !selection.region) named.from_ns = selection.from_ns.value_or(0);
    return named;
}

}  // namespace

void ViewOptions::declare(Options& options) {
    declare_trace(options, first_);
    options.optional("OTHER", "", second_, "A second trace, to show beside the first");
    options.repeated("--source-root", "DIR", source_roots,
                     "Source files may lie here too, beside the current directory");
    selection_.declare(options);
    modules_.declare(options);
}

views::RunSeries ViewOptions::pin_trace() {
    first_ = trace_path(first_);
    const std::vector<std::string> traces = traces_in(*first_);
    if (traces.empty() || second_) return {};
    auto [runs, warnings] = read_runs(traces, selection_.parsed());
    if (!std::ranges::all_of(runs, [](const RunFigures& run) { return run.label.starts_with(kSweepLabel); })) {
        History history = history_of(std::move(runs), std::move(warnings));
        first_ = history.runs.back().path;
        return {.history = std::move(history)};
    }
    std::vector<ScalingSeries> sweep = series_of(std::move(runs));
    const std::string shown = representative_of(sweep).path;
    std::stable_partition(sweep.begin(), sweep.end(), [&](const ScalingSeries& series) {
        const std::vector<RunFigures>& on_most = series.rbegin()->second.runs;
        return std::ranges::find(on_most, shown, &RunFigures::path) != on_most.end();
    });
    first_ = shown;
    return {.sweep = std::move(sweep), .sweep_warnings = std::move(warnings)};
}

std::optional<Outline> ViewOptions::outline() const {
    const Selection selection = selection_.parsed();
    if (second_ || selection.limits_time()) return std::nullopt;
    return outline_of_long_run(trace_path(first_), selection.processes);
}

std::vector<std::unique_ptr<TraceView>> ViewOptions::open(const std::function<void(Trace&)>& prepare,
                                                          const std::optional<Interval>& window) const {
    Selection selection = selection_.parsed();
    if (window) {
        selection.from_ns = window->begin_ns;
        selection.to_ns = window->end_ns;
    }
    std::vector<std::unique_ptr<TraceView>> runs;
    const auto add = [&](const std::optional<std::string>& path) {
        Trace trace = open_trace(path, selection);
        if (prepare) prepare(trace);
        modules_.run(trace);
        // `prepare` may have hidden the path.
        Invocation named = invocation_of(trace.path, selection);
        runs.push_back(std::make_unique<TraceView>(std::move(trace), selection.description(), std::move(named)));
    };
    add(first_);
    if (!second_) return runs;
    add(second_);
    Legend::share_colours(runs[0]->legend, runs[1]->legend);
    return runs;
}

}  // namespace taskscope::cli
