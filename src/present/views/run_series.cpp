#include "present/views/run_series.hpp"

#include "present/json/reports.hpp"
#include "present/json/series_json.hpp"

namespace taskscope::views {
namespace {

void write_sweep(JsonWriter& json, const TraceView& view, const std::vector<ScalingSeries>& sweep) {
    ForecastRequest request;
    for (const auto& [workers, repeats] : sweep.front())
        request.workers.push_back(std::clamp<std::size_t>(workers, 1, kMaxSimulatedWorkers));
    json.key("forecast").object([&] { write_fields(json, forecast(view.open, request)); });
    json.objects("inputs", sweep, [&](const ScalingSeries& series) {
        const RunFigures& any = series.begin()->second.runs.front();
        json.field("name",
                   any.label.size() > kSweepLabel.size() ? any.label.substr(kSweepLabel.size() + 1) : any.command);
        json.objects("points", series, [&](const auto& point) {
            json.field("workers", point.first);
            json.field("median_ns", point.second.median_ns());
            json.field("times_ns", point.second.each(&RunFigures::wall_ns));
        });
    });
}

void write_history(JsonWriter& json, const History& history) {
    constexpr std::size_t kMostTrends = 40;
    write_fields(json, history);
    std::vector<const Trend*> trends;
    for (const Trend& trend : history.trends) {
        if (std::ranges::any_of(trend.values_ns, [](double value) { return value > 0; })) trends.push_back(&trend);
    }
    std::stable_partition(trends.begin(), trends.end(),
                          [](const Trend* own) { return own->kind == Trend::Kind::Wall || !own->shifts.empty(); });
    trends.resize(std::min(trends.size(), kMostTrends));
    json.objects("trends", trends, [&](const Trend* trend) {
        json.field("kind", name_of(trend->kind));
        json.field("name", trend->name);
        json.field("values_ns", trend->values_ns);
    });
}

}  // namespace

void write_series(JsonWriter& json, const TraceView& view, const RunSeries& series) {
    if (series.history) write_history(json, *series.history);
    if (series.sweep.empty()) return;
    write_sweep(json, view, series.sweep);
    json.field("warnings", series.sweep_warnings);
}

}  // namespace taskscope::views
