#include "present/json/series_json.hpp"

#include "base/masking.hpp"
#include "engine/analysis/statistics.hpp"
#include "present/json/reports.hpp"

namespace taskscope {
namespace {

template <typename Pairs>
void write_pairs(JsonWriter& json, std::string_view key, const Pairs& pairs) {
    json.key(key).object([&] {
        for (const auto& [name, value] : pairs)
            json.field(name, masked_setting(fmt::format("{}={}", name, value)).substr(name.size() + 1));
    });
}

void write_figures(JsonWriter& json, const RunFigures& run) {
    json.key("time").object([&] {
        for (const Cause cause : kCauses) json.field(fmt::format("{}_ns", name_of(cause)), run.time[cause]);
    });
    std::vector<const std::pair<const std::string, KernelFigures>*> kernels;
    for (const auto& kernel : run.kernels) {
        if (kernel.first != kOtherCode) kernels.push_back(&kernel);
    }
    json.objects("kernels", kernels, [&](const auto* kernel) {
        json.field("id", kernel->first);
        json.field("name", kernel->second.name);
        json.field("count", kernel->second.count);
        json.field("total_ns", kernel->second.total_ns);
    });
}

void write_setting(JsonWriter& json, const SweepPoint& point) {
    write_pairs(json, "settings", point.settings);
    json.field("workers", point.workers());
    json.field("wall_ns", point.repeats.median_ns());
}

void write_point(JsonWriter& json, const SweepPoint& point) {
    const RunFigures& typical = point.repeats.median_run();
    write_setting(json, point);
    json.field("asked_workers", point.asked_workers);
    json.field("speedup", point.speedup);
    json.key("efficiency").object([&] {
        write_efficiency(json, typical.efficiency);
        json.field("computation", point.computation);
    });
    json.key("lost").object([&] {
        json.field("inflation_ns", point.lost.inflation_ns);
        json.field("idle_ns", point.lost.idle_ns);
        json.field("runtime_ns", point.lost.runtime_ns);
    });
    json.field("trace", typical.path);
    json.objects("repeats", point.repeats.runs, [&](const RunFigures& run) {
        json.field("trace", run.path);
        json.field("wall_ns", run.wall_ns);
    });
    write_figures(json, typical);
}

void write_inflation(JsonWriter& json, const Sweep& sweep, const Inflation& found) {
    json.field("id", "work-inflation");
    json.field("text", fmt::format("{}. {} {}", found.title, found.evidence, found.action));
    json.field("title", found.title);
    json.field("evidence", found.evidence);
    json.field("action", found.action);
    json.text_or_null("source", found.kernels.front().source);
    json.field("resource", name_of(found.kernels.front().resource));
    json.field("gain_ns", found.gain_ns);
    write_setting(json, sweep.points[found.point]);
    json.objects("kernels", found.kernels, [&](const InflatedKernel& kernel) {
        json.field("name", kernel.name);
        json.field("slowdown", kernel.slowdown);
        json.field("lost_ns", kernel.lost_ns);
        json.field("resource", name_of(kernel.resource));
    });
}

void write_identity(JsonWriter& json, const RunFigures& run) {
    json.field("trace", run.path);
    json.field("date", run.date);
    json.text_or_null("label", run.label);
    json.text_or_null("commit", run.commit);
}

}  // namespace

void write_fields(JsonWriter& json, const Sweep& sweep) {
    json.field("schema", kJsonSchema);
    json.field("directory", sweep.directory);
    json.objects("runs", sweep.points, [&](const SweepPoint& point) { write_point(json, point); });
    json.key("best").object([&] {
        write_setting(json, sweep.points[sweep.best]);
        json.field("clear", sweep.tied.empty());
        json.objects("tied_with", sweep.tied, [&](std::size_t i) { write_setting(json, sweep.points[i]); });
    });
    json.objects("findings", sweep.findings, [&](const Inflation& found) { write_inflation(json, sweep, found); });
    json.field("noise", sweep.noise);
    json.objects("failed", sweep.failures, [&](const SweepFailure& failure) {
        json.field("setting", failure.name);
        json.field("reason", failure.reason);
    });
    json.field("warnings", sweep.warnings);
}

void write_fields(JsonWriter& json, const Tuning& tuning) {
    json.field("schema", kJsonSchema);
    json.field("baseline_ns", tuning.baseline_ns);
    json.field("best_ns", tuning.best_ns);
    write_pairs(json, "environment", tuning.confirmed ? tuning.candidate : Setting());
    json.field("confirmed", tuning.confirmed);
    json.field("pairs", tuning.pairs);
    json.field_if(tuning.confirmed, "gain", tuning.gain);
    json.field_if(tuning.confirmed, "least_gain", tuning.least_gain);
    json.field("checked", tuning.checked);
    json.field("runs", tuning.runs);
    json.field("findings", tuning.findings);
    json.objects("tried", tuning.tried, [&](const Trial& trial) {
        json.field("knob", trial.knob);
        write_pairs(json, "environment", trial.setting);
        json.field_if(trial.rejected.empty(), "wall_ns",
                      std::llrint(median_of({trial.times_ns.begin(), trial.times_ns.end()})));
        json.field("runs", trial.times_ns.size());
        json.text_or_null("rejected", trial.rejected);
    });
    json.field("untried", tuning.untried);
    json.field("needed_budget_ns", tuning.needed_budget_ns);
}

void write_fields(JsonWriter& json, const History& history) {
    json.field("schema", kJsonSchema);
    json.objects("runs", history.runs, [&](const RunFigures& run) {
        write_identity(json, run);
        json.field("workers", run.workers);
        json.field("wall_ns", run.wall_ns);
        write_figures(json, run);
    });
    std::vector<std::pair<const Trend*, Shift>> changes;
    for (const Trend& trend : history.trends) {
        for (const Shift& shift : trend.shifts) changes.emplace_back(&trend, shift);
    }
    json.objects("changes", changes, [&](const auto& change) {
        const Shift& shift = change.second;
        json.field("kind", name_of(change.first->kind));
        json.field("name", change.first->name);
        json.field("run", shift.run);
        write_identity(json, history.runs[shift.run]);
        json.field("before_ns", shift.before_ns);
        json.field("after_ns", shift.after_ns);
        json.field_if(shift.before_ns > 0, "change", ratio(shift.after_ns, shift.before_ns) - 1);
        json.field("confirmed", shift.confirmed);
        json.field("also_changed", history.circumstances_at(shift.run));
    });
    json.field("warnings", history.warnings);
}

}  // namespace taskscope
