#include <cmath>

#include "base/base64.hpp"
#include "present/json/view_json.hpp"
#include "present/timeline/evidence.hpp"
#include "present/timeline/notable_tasks.hpp"
#include "present/timeline/stalls.hpp"
#include "present/timeline/what_ifs.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kHistogramBars = 24;

// On a logarithmic axis from the shortest call to the longest.
std::vector<std::uint64_t> histogram_of(const Durations& durations) {
    std::vector<std::uint64_t> bars(kHistogramBars);
    if (durations.folded_count() > 0) return bars;
    const auto position = [&](Ns duration_ns) { return std::log(ratio(duration_ns + 1, durations.min_ns() + 1)); };
    for (const auto& [count, max_ns] : durations.buckets()) {
        bars[std::min(static_cast<std::size_t>(ratio(position(max_ns), position(durations.max_ns())) * kHistogramBars),
                      kHistogramBars - 1)] += count;
    }
    return bars;
}

void write_reference(JsonWriter& json, std::string_view key, const TraceView& view, const RunTaskRef& reference) {
    if (!reference.task) return json.field(key, nullptr);
    json.key(key).object([&] {
        json.field("process", reference.process);
        json.field("task", view.processes[reference.process]->index.number_of(reference.task));
    });
}

void write_kernels(JsonWriter& json, const TraceView& view) {
    const NotableTasks notable = notable_tasks_of(view);
    write_reference(json, "last_task", view, notable.last);
    const Profile& profile = view.summary.profile;
    for (const auto& [key, list] : {std::pair("kernels", &profile.kernels),
                                    {"parallel_regions", &profile.parallel_regions},
                                    {"regions", &profile.regions}}) {
        json.objects(key, *list, [&, is_kernel = list == &profile.kernels](const NamedTimes& times) {
            const auto found = is_kernel ? notable.by_kernel.find(times.name) : notable.by_kernel.end();
            const NotableTasks::OfKernel own =
                found != notable.by_kernel.end() ? found->second : NotableTasks::OfKernel();
            json.field("category", view.legend.category_of_name(times.name));
            json.field("histogram", histogram_of(times.durations));
            json.field("outliers", own.outliers);
            write_reference(json, "worst_outlier", view, own.worst_outlier);
            write_reference(json, "longest", view, own.longest);
        });
    }
}

void write_evidence(JsonWriter& json, const TraceView& view, const Finding& finding) {
    const ProcessView& process = *view.processes[finding.process];
    const EvidenceStyle& style = evidence_style_of(finding.flaw.id);
    json.field("marks", style.marks);
    json.field("in_a_row", style.in_a_row);
    json.field("with_path", style.with_path);
    json.field("process", finding.process);
    json.objects("tasks", finding.flaw.tasks, [&](TaskId task) { write_place(json, process, task); });
    json.objects("intervals", finding.flaw.intervals, [&](const Interval& interval) {
        json.field("begin", interval.begin_ns + process.offset_ns);
        json.field("end", interval.end_ns + process.offset_ns);
    });
}

void write_legend(JsonWriter& json, const TraceView& view) {
    const Process& main = view.summary.main_process();
    json.objects("causes", kCauses, [&](Cause cause) {
        json.field("name", name_of(cause));
        json.field("label", label_of(cause, main));
        json.field("meaning", devices_are_workers(main) ? meaning_on_device(cause) : meaning_of(cause));
        json.field("colour", colour_of(cause));
    });
    json.objects("stalls", kStalls, [&](const StallKind& kind) {
        json.field("name", kind.name);
        json.field("meaning", kind.meaning);
        json.field("colour", kind.colour);
    });
    json.objects("modes", kModes, [&](Mode mode) {
        json.field("name", name_of(mode));
        json.field("meaning", meaning_of(mode));
        json.objects("classes", view.legend.of(mode), [&](const Swatch& swatch) {
            json.field("name", swatch.name);
            json.field("colour", swatch.colour);
            json.field("safe_colour", swatch.safe_colour);
        });
    });
}

void write_what_ifs(JsonWriter& json, const WhatIfs& what_ifs) {
    json.text_or_null("unavailable", what_ifs.unavailable);
    json.field("workers_vary", what_ifs.workers_vary);
    json.field("observed_workers", what_ifs.observed_workers);
    json.field("workers", what_ifs.workers);
    json.field("kernels", what_ifs.kernels);
}

}  // namespace

void write_overview(JsonWriter& json, const TraceView& view) {
    json.field("path", view.trace.path);
    json.key("summary").object([&] { write_fields(json, view.summary); });
    json.key("invocation").object([&] {
        json.field("trace", view.invocation.trace);
        json.field("limits", view.invocation.limits);
        json.field_if(view.invocation.from_ns.has_value(), "from_ns",
                      view.invocation.from_ns.value_or(0) - view.window_origin_ns());
    });
    write_legend(json, view);
    json.objects("lanes", view.lanes, [&](const auto& lane) {
        json.field("name", lane->name);
        json.field("kind", name_of(lane->kind));
        json.field("group", lane->group);
        json.field("process", lane->process);
    });
    json.objects("tracks", view.tracks, [&](const Track& track) {
        json.field("name", track.name);
        json.field("stacked", track.stacked);
        json.objects("series", track.series, [&](const Track::Series& series) {
            json.field("name", series.name);
            json.field("category", series.category);
            json.text_or_null("colour", std::string(series.colour));
        });
    });
    json.key("labels").array(view.trace.processes, [&](const Process& process) {
        json.array(process.labels, [&](const Label& label) { json.value(label.name); });
    });
    json.field("main_offset", view.main->offset_ns);
    json.objects("paths", view.paths, [&](const Path& path) {
        json.field("name", path.name);
        json.field("meaning", path.meaning);
        json.field("length_ns", path.length_ns);
        json.field("steps", path.stops.size());
    });
    json.field("arrow_count", view.arrows.size());
    json.field("hand_over_count", view.hand_overs.size());
    json.key("what_ifs").object([&] { write_what_ifs(json, what_ifs_of(view.summary)); });
    write_kernels(json, view);
    const Available<Findings>& findings = view.summary.findings;
    json.objects("evidence", findings ? std::span(findings->ranked) : std::span<const Finding>(),
                 [&](const Finding& finding) { write_evidence(json, view, finding); });
}

void write_comparison(JsonWriter& json, Runs runs) {
    if (runs.size() == 2)
        json.key("diff").object([&] { write_fields(json, diff_of(runs[0]->summary, runs[1]->summary)); });
}

void write_outline(JsonWriter& json, const Outline& outline) {
    json.field("command", outline.command);
    json.text_or_null("incomplete", outline.incomplete);
    json.field("wall_ns", outline.duration_ns);
    json.field("tasks", outline.tasks);
    json.field("memory_bytes", outline.memory_bytes);
    json.field("colour", colour_of(Cause::Executing));
    json.objects("rows", outline.rows, [&](const Outline::Row& row) {
        json.field("name", row.name);
        json.key("at_work").ascii(base64(std::as_bytes(std::span(row.at_work))));
    });
    json.objects("stages", outline.stages, [&](const Outline::Stage& stage) {
        json.field("begin", stage.interval.begin_ns);
        json.field("end", stage.interval.end_ns);
        json.field("phases", stage.phases);
    });
}

}  // namespace taskscope
