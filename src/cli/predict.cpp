#include <fmt/format.h>

#include "cli/answer_cache.hpp"
#include "cli/many_traces.hpp"
#include "engine/series/fit_scaling.hpp"

namespace taskscope::cli {
namespace {

struct PredictArguments {
    std::vector<std::string> traces;
    std::vector<std::string> workers;
    std::vector<std::string> speedups;
    SelectionOptions selection;
    std::optional<std::string> network;
    bool balance = false;
    bool json = false;
};

// With the traces of each sweep in its place.
std::vector<std::string> all_traces(const std::vector<std::string>& named) {
    std::vector<std::string> all;
    for (const std::string& path : named.empty() ? std::vector{trace_path({})} : named) {
        const std::vector<std::string> within = traces_in(path);
        for (const std::string& trace : within.empty() ? std::vector{path} : within) {
            if (std::ranges::find(all, trace) == all.end()) all.push_back(trace);
        }
    }
    return all;
}

struct Runs {
    RunFigures subject;
    std::vector<ScalingSeries> series;
};

Runs read_runs(const std::vector<std::string>& traces, const Selection& selection, bool first_is_subject) {
    std::vector<RunFigures> figures;
    figures.reserve(traces.size());
    for (const std::string& path : traces) {
        if (!figures.emplace_back(read_figures(path, selection)).complete)
            throw InputError("{} is incomplete, so nothing can be learnt from it; see `taskscope check`", path);
    }
    Runs runs{figures.front(), series_of(figures)};
    if (!first_is_subject) runs.subject = representative_of(runs.series);
    return runs;
}

int run(const PredictArguments& arguments) {
    ForecastRequest request;
    if (!arguments.workers.empty())
        request.workers = parse_worker_counts(fmt::format("{}", fmt::join(arguments.workers, ",")));
    for (const std::string& speedup : arguments.speedups) request.speedups.push_back(parse_speedup(speedup));
    if (arguments.network.value_or("instant") != "instant")
        throw UsageError("--network takes only 'instant', not '{}'", arguments.network.value_or(""));
    request.balance = arguments.balance;
    request.instant_network = arguments.network.has_value();
    const Selection selection = arguments.selection.parsed();
    const std::vector<std::string> traces = all_traces(arguments.traces);
    const AnswerCache cache(traces);
    if (const std::optional<int> status = cache.print_known()) return *status;
    const std::optional<Runs> runs =
        traces.size() > 1 ? std::optional(read_runs(traces, selection, traces.front() == arguments.traces.front()))
                          : std::nullopt;
    std::string warnings;
    const OpenTrace open(open_trace(runs ? runs->subject.path : traces.front(), selection, &warnings));
    std::vector<std::string> notes;
    if (runs) {
        const Available<ScalingFit> fit = fit_scaling(open, runs->subject, runs->series, [&](const std::string& path) {
            return open_trace_quietly(path, selection);
        });
        if (fit) request.fit = *fit;
        notes.push_back("the run that is replayed is " + runs->subject.path);
        if (!fit) notes.push_back("nothing was learnt from the other runs, because " + fit.because());
    }
    // With nothing asked, a person wants the scaling curve; a script gets the run as it was.
    const bool asks_nothing =
        request.workers.empty() && request.speedups.empty() && !request.balance && !request.instant_network;
    if (asks_nothing && !arguments.json && has_task_runtime(open.trace)) request.workers = {1, 2, 4, 8, 16, 32, 64};
    Forecast answer = forecast(open, request);
    answer.notes.insert(answer.notes.begin(), notes.begin(), notes.end());
    return cache.print_new({answer_text(arguments.json, answer), warnings});
}

}  // namespace

Command predict_command() {
    return {"predict", "The time on other worker counts, or with faster kernels", [](Options& options) {
                auto arguments = std::make_shared<PredictArguments>();
                options.list(
                    "TRACE", "", arguments->traces,
                    "The run to predict from, by default the newest here; then other runs or sweeps to learn from");
                options.repeated("--workers", "N,N...", arguments->workers,
                                 "Worker counts, for each rank: 8 or 1,2,4 or 1-16");
                options.repeated("--speedup", "KERNEL=K", arguments->speedups,
                                 "Make this kernel, region or function K times as fast; may be repeated");
                options.flag("--balance", arguments->balance, "Give every rank of a job the same work");
                options.optional("--network", "instant", arguments->network, "Let the messages of a job take no time");
                options.flag("--json", arguments->json, "Print JSON");
                arguments->selection.declare(options);
                return [arguments] { return run(*arguments); };
            }};
}

}  // namespace taskscope::cli
