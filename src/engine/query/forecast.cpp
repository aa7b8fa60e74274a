#include "engine/query/forecast.hpp"

#include <sstream>

#include "base/number.hpp"
#include "base/text.hpp"
#include "engine/query/selection.hpp"
#include "engine/query/summary.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxWorkerCounts = 256;
constexpr double kExtremeSpeedup = 1000;

void add_notes(const ReplayModel& model, Forecast& result) {
    const auto any = [&](auto predicate) {
        return std::any_of(result.predictions.begin(), result.predictions.end(), predicate);
    };
    if (const std::string& because = model.process.unobserved.submitters; !because.empty())
        result.notes.push_back("all tasks are taken to be submitted at once, because " + because);
    if (any([](const Prediction& p) { return p.divided_loops; }))
        result.notes.emplace_back("the work of parallel loops is taken to divide evenly among the workers");
    if (any([&](const Prediction& p) { return p.workers != result.observed_workers; })) {
        result.notes.emplace_back(
            "tasks keep their observed durations: memory bandwidth, caches and clock frequency are not modelled");
        if (model.workers_by_kind.size() > 1)
            result.notes.emplace_back(
                "only the number of CPU workers changes, and each task stays on its kind of worker");
    }
}

Forecast forecast(const Process& process, const Available<ReplayModel>& model, const Available<Baseline>& baseline,
                  const ForecastRequest& request) {
    if (!process.unobserved.times.empty())
        throw InputError("a prediction is unavailable, because {}", process.unobserved.times);
    Forecast result{process.duration_ns, process.worker_count()};
    WhatIf what_if;
    for (const auto& [name, factor] : request.speedups) {
        const LabelId kernel = find_label(process, kernel_labels(process, true), name, "kernel");
        what_if.speedups.emplace_back(kernel, factor);
        result.speedups.emplace_back(process.labels[kernel].name, factor);
    }
    if (!baseline) {
        result.unavailable = baseline.because();
        return result;
    }
    result.observed_workers = model->observed.workers;
    result.replay_error = baseline->error;
    for (const std::size_t workers : request.workers.empty() ? std::vector{result.observed_workers} : request.workers) {
        what_if.workers = workers;
        result.predictions.push_back(predict(*model, *baseline, what_if));
        if (!result.predictions.back().predicted_ns)
            result.unavailable = fmt::format("the replay deadlocks on {}", count_of(workers, "worker"));
    }
    if (!baseline->trusted())
        result.unavailable =
            fmt::format("a replay of the run as it was misses its time by {}", format_percent(baseline->error));
    add_notes(*model, result);
    return result;
}

}  // namespace

std::vector<std::size_t> parse_worker_counts(const std::string& text) {
    std::vector<std::size_t> counts;
    std::istringstream items(text + ",");
    for (std::string item; std::getline(items, item, ',');) {
        const std::size_t dash = item.find('-');
        const auto first = parse_number<std::size_t>(item.substr(0, dash));
        const auto last = dash == std::string::npos ? first : parse_number<std::size_t>(item.substr(dash + 1));
        if (!first || !last || *first == 0 || *first > *last || *last > kMaxSimulatedWorkers) {
            throw UsageError("--workers takes counts from 1 to {}, as in 8 or 1,2,4 or 1-16; '{}' is none",
                             kMaxSimulatedWorkers, item);
        }
        for (std::size_t count = *first; count <= *last; ++count) counts.push_back(count);
        if (counts.size() > kMaxWorkerCounts) throw UsageError("--workers takes at most {} counts", kMaxWorkerCounts);
    }
    return counts;
}

std::pair<std::string, double> parse_speedup(const std::string& text) {
    const std::size_t equals = text.rfind('=');
    const auto factor = equals == std::string::npos || equals == 0
                            ? std::nullopt
                            : parse_number<double>(std::string_view(text).substr(equals + 1));
    if (!factor || !(*factor >= 1 / kExtremeSpeedup && *factor <= kExtremeSpeedup * kExtremeSpeedup)) {
        throw UsageError(
            "--speedup takes KERNEL=FACTOR with a factor from 0.001 to 1000000, as in gemm=2; '{}' is not that", text);
    }
    return {text.substr(0, equals), *factor};
}

Forecast forecast(const Process& process, const Available<StrandGraph>& graph, const ForecastRequest& request) {
    const Available<ReplayModel> model = graph ? build_replay_model(process, *graph) : Unavailable{graph.because()};
    return forecast(process, model, model ? replay_baseline(*model) : Unavailable{model.because()}, request);
}

Forecast forecast(const ProcessAnalysis& analysis, const ForecastRequest& request) {
    if (analysis.model) return forecast(analysis.process, *analysis.model, analysis.baseline, request);
    return forecast(analysis.process, analysis.graph, request);
}

}  // namespace taskscope
