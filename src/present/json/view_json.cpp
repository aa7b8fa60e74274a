#include "present/json/view_json.hpp"

#include <cmath>

#include "base/base64.hpp"
#include "base/parallel.hpp"
#include "present/json/measured_json.hpp"
#include "present/timeline/palette.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kHistogramBars = 24;
constexpr std::size_t kMaxShownNeighbours = 50;
constexpr std::size_t kMaxShownAccesses = 32;

// Where a task is on the timeline; with no lane if it never ran.
void write_place(JsonWriter& json, const ProcessView& view, TaskId task) {
    const Process& process = view.analysis.process;
    const StrandId first = process.tasks.first_strand[task];
    const Ns begin_ns = first ? process.begin_ns(task) : process.tasks.submit_ns[task];
    json.field("task", view.index.number_of(task));
    json.field("name", view.index.name_of(task));
    json.field_if(static_cast<bool>(first), "lane", first ? view.lane_of(first) : 0);
    json.field("begin", begin_ns + view.offset_ns);
    json.field("end", std::max(begin_ns, process.end_ns(task)) + view.offset_ns);
    json.field("category", view.classes.of(task, Mode::Kernel));
}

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

void write_kernels(JsonWriter& json, const TraceView& view) {
    struct Outliers {
        std::uint64_t count = 0;
        const Outlier* worst = nullptr;
    };
    std::map<std::string, Outliers> outliers;
    for (const Outlier& outlier : view.main->analysis.spread().outliers) {
        if (!outlier.stands_out()) continue;
        Outliers& of_kernel = outliers[view.main->analysis.process.kernel_of(outlier.task).name];
        if (of_kernel.count++ == 0 || outlier.duration_ns > of_kernel.worst->duration_ns) of_kernel.worst = &outlier;
    }
    const Profile& profile = view.summary.profile;
    for (const auto& [key, list] : {std::pair("kernels", &profile.kernels),
                                    {"parallel_regions", &profile.parallel_regions},
                                    {"regions", &profile.regions}}) {
        json.objects(key, *list, [&, is_kernel = list == &profile.kernels](const NamedTimes& times) {
            const Outliers found = is_kernel ? outliers[times.name] : Outliers();
            json.field("category", view.legend.category_of_name(times.name));
            json.field("histogram", histogram_of(times.durations));
            json.field("outliers", found.count);
            json.field("worst_outlier", found.worst != nullptr ? view.main->index.number_of(found.worst->task) : 0);
        });
    }
}

void write_evidence(JsonWriter& json, const TraceView& view) {
    const Available<Findings>& findings = view.summary.findings;
    json.objects("evidence", findings ? std::span(findings->ranked) : std::span<const Finding>(),
                 [&](const Finding& finding) {
                     const ProcessView& process = *view.processes[finding.process];
                     json.objects("tasks", finding.flaw.tasks, [&](TaskId task) { write_place(json, process, task); });
                     json.objects("intervals", finding.flaw.intervals, [&](const Interval& interval) {
                         json.field("begin", interval.begin_ns + process.offset_ns);
                         json.field("end", interval.end_ns + process.offset_ns);
                     });
                 });
}

// For each category that occurs, its share of each pixel in 65535ths.
std::vector<std::pair<std::size_t, std::string>> layers_of(const Raster& raster, std::size_t pixels) {
    std::vector<std::vector<std::uint16_t>> shares(raster.categories());
    for (std::size_t x = 0; x < pixels; ++x) {
        for (std::size_t category = 0; category < raster.categories(); ++category) {
            const double share = raster.pixel(x)[category];
            if (share < 1e-5) continue;
            shares[category].resize(pixels);
            shares[category][x] = static_cast<std::uint16_t>(std::lrint(std::min(share, 1.0) * 65535));
        }
    }
    std::vector<std::pair<std::size_t, std::string>> layers;
    for (std::size_t category = 0; category < shares.size(); ++category) {
        if (!shares[category].empty())
            layers.emplace_back(category, base64(std::as_bytes(std::span(shares[category]))));
    }
    return layers;
}

std::string_view name_of(AccessMode mode) {
    constexpr std::array<std::string_view, 12> kNames{"read",
                                                      "write",
                                                      "commute",
                                                      "reduce",
                                                      "inoutset",
                                                      "combine",
                                                      "unordered",
                                                      "overwrite",
                                                      "update",
                                                      "unordered read",
                                                      "unordered overwrite",
                                                      "unordered update"};
    return kNames[static_cast<std::size_t>(mode)];
}

void write_crossings(JsonWriter& json, const TraceView& view, std::span<const Crossing> edges, bool incoming) {
    json.objects(incoming ? "remote_predecessors" : "remote_successors",
                 edges.first(std::min(edges.size(), kMaxShownNeighbours)), [&](const Crossing& edge) {
                     const std::uint32_t process = incoming ? edge.sender : edge.receiver;
                     write_place(json, *view.processes[process], incoming ? edge.producer : edge.consumer);
                     json.field("process", process);
                     json.field("bytes", edge.bytes);
                 });
}

void write_readiness(JsonWriter& json, const ProcessView& view, TaskId task) {
    const Process& process = view.analysis.process;
    const Available<StrandGraph>& graph = view.analysis.graph();
    const Ns ready_ns = ready_ns_of(process, graph ? &*graph : nullptr, task);
    json.field_if(ready_ns != kUnobserved, "ready", ready_ns + view.offset_ns);
    std::string queue;
    for (const Thread& thread : process.threads) {
        if (thread.worker && process.tasks.queue[task] == thread.worker->id) queue = thread.worker->name;
    }
    json.text_or_null("queue", queue);
    json.field_if(!queue.empty(), "queued_ns", time_in_queue(process, task).duration_ns());
}

}  // namespace

void write_overview(JsonWriter& json, const TraceView& view) {
    json.field("path", view.trace.path);
    json.key("summary").object([&] { write_fields(json, view.summary); });
    json.objects("causes", kCauses, [&](Cause cause) {
        json.field("name", name_of(cause));
        json.field("meaning", meaning_of(cause));
        json.field("colour", colour_of(cause));
    });
    json.objects("modes", kModes, [&](Mode mode) {
        json.field("name", name_of(mode));
        json.objects("classes", view.legend.of(mode), [&](const Swatch& swatch) {
            json.field("name", swatch.name);
            json.field("colour", swatch.colour);
            json.field("safe_colour", swatch.safe_colour);
        });
    });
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
    json.field("path_length", view.path.size());
    json.field("arrow_count", view.arrows.size());
    write_kernels(json, view);
    write_evidence(json, view);
}

void write_spans(JsonWriter& json, const std::vector<Span>& spans, Ns offset_ns) {
    json.key("spans").array(spans, [&](const Span& span) {
        std::uint32_t packed = 0;
        for (std::size_t mode = 0; mode < kModes.size(); ++mode)
            packed |= std::uint32_t{span.categories[mode]} << (6 * mode);
        json.value(span.interval.begin_ns + offset_ns);
        json.value(span.interval.duration_ns());
        json.value(std::lround(span.weight * 10000));
        json.value(span.ref);
        json.value(packed);
    });
}

void write_lanes(JsonWriter& json, const TraceView& view, const PictureRequest& request) {
    struct Content {
        Ns offset_ns = 0;
        std::optional<std::vector<Span>> spans;
        std::vector<std::pair<std::size_t, std::string>> layers;
    };
    const std::size_t first = std::min(request.first_lane, view.lanes.size());
    std::vector<Content> contents(std::min(request.lane_count, view.lanes.size() - first));
    parallel_for(contents.size(), [&](std::size_t i) {
        const Lane& lane = *view.lanes[first + i];
        const Pixels own{view.range_in(lane, request.pixels.range), request.pixels.count};
        contents[i] = {view.processes[lane.process]->offset_ns, lane.spans(own.range, request.span_limit)};
        if (!contents[i].spans) contents[i].layers = layers_of(lane.shares(own, request.mode), own.count);
    });
    json.objects("lanes", contents, [&](const Content& content) {
        if (content.spans) return write_spans(json, *content.spans, content.offset_ns);
        json.objects("layers", content.layers, [&](const auto& layer) {
            json.field("category", layer.first);
            json.key("shares").ascii(layer.second);
        });
    });
}

void write_tracks(JsonWriter& json, const TraceView& view, const Pixels& pixels) {
    json.key("tracks").array(view.tracks, [&](const Track& track) {
        json.array(track.series, [&](const Track::Series& series) {
            const std::vector<double> means = series.level.means(pixels);
            const std::vector<float> narrow(means.begin(), means.end());
            json.ascii(base64(std::as_bytes(std::span(narrow))));
        });
    });
}

void write_path_steps(JsonWriter& json, const TraceView& view, const std::vector<std::size_t>& steps) {
    json.objects("steps", steps, [&](std::size_t step) {
        const ObservedPath::Stop& stop = view.path[step];
        const ProcessView& process = *view.processes[stop.process];
        json.field("step", step);
        json.field("process", stop.process);
        json.field("task", process.index.number_of(process.analysis.process.strands.task[stop.strand]));
        json.field("lane", process.lane_of(stop.strand));
        json.field("begin", view.on_axis(stop).begin_ns);
        json.field("end", view.on_axis(stop).end_ns);
    });
}

void write_arrows(JsonWriter& json, const MessageArrows::Sample& sample) {
    json.key("messages").object([&] {
        json.field("one_in", sample.one_in);
        json.key("arrows").array(sample.arrows, [&](const Arrow& arrow) {
            json.value(arrow.flight.begin_ns);
            json.value(arrow.flight.duration_ns());
            json.value(arrow.from_lane);
            json.value(arrow.to_lane);
            json.value(arrow.bytes);
            json.value(arrow.tag);
        });
    });
}

void write_task(JsonWriter& json, const TraceView& trace_view, std::size_t process_index, TaskId task) {
    const ProcessView& view = *trace_view.processes[process_index];
    const Process& process = view.analysis.process;
    const TaskTable& tasks = process.tasks;
    write_place(json, view, task);
    json.field("process", process_index);
    json.field("kernel", process.kernel_of(task).name);
    json.text_or_null("source", process.kernel_of(task).source);
    json.text_or_null("site", process.kernel_of(task).site);
    json.field_if(process.unobserved.submissions.empty(), "submit", tasks.submit_ns[task] + view.offset_ns);
    json.field("own_ns", process.own_ns(task));
    json.field("slack_ns", view.classes.slack_ns(task));
    json.field("outlier", view.classes.is_outlier(task));
    json.field("priority", tasks.priority[task]);
    json.field("iteration", tasks.iteration[task]);
    json.field("sequence", tasks.sequence[task]);
    json.field("flops", tasks.flops[task]);
    write_task_detail(json, process, task);
    write_readiness(json, view, task);
    write_volume(json, view.volumes().of(task));
    const std::span<const Access> accesses = tasks.accesses[task];
    json.objects("data", accesses.first(std::min(accesses.size(), kMaxShownAccesses)), [&](Access access) {
        const Datum& datum = process.data[access.data()];
        json.field("name", datum.key >> 20 == 0 ? fmt::format("#{}", datum.key) : fmt::format("{:#x}", datum.key));
        json.field("mode", name_of(access.declared()));
        json.field_if(datum.bytes > 0, "bytes", datum.bytes);
    });
    const auto write_neighbour = [&](TaskId other) { write_place(json, view, other); };
    std::vector<TaskId> before = neighbours_of(tasks, tasks.predecessors, task, kMaxShownNeighbours);
    if (const TaskId parent = tasks.parent[task]; parent && tasks.kind[parent] == TaskKind::Explicit)
        before.push_back(parent);
    std::vector<TaskId> after = neighbours_of(tasks, view.successors, task, kMaxShownNeighbours);
    const Available<StrandGraph>& graph = view.analysis.graph();
    for (StrandId strand = tasks.first_strand[task]; graph && strand && after.size() < kMaxShownNeighbours;
         strand = process.strands.next[strand]) {
        if (const TaskId child = graph->spawned[strand]; child && tasks.kind[child] == TaskKind::Explicit)
            after.push_back(child);
    }
    json.objects("predecessors", before, write_neighbour);
    json.objects("successors", after, write_neighbour);
    write_crossings(json, trace_view, view.crossings_in[task], true);
    write_crossings(json, trace_view, view.crossings_out[task], false);

    const Available<Explanation> why =
        graph ? explain_start(process, *graph, view.turns.value(), view.index, task, &view.message_waits.value())
              : Unavailable{graph.because()};
    json.field("verdict", why ? why->verdict : "Why it started then is unavailable, because " + why.because() + ".");
    json.objects("waits", why ? std::span(why->delays) : std::span<const Delay>(), [&](const Delay& delay) {
        json.field("kind", name_of(delay.kind));
        json.field("duration_ns", delay.interval.duration_ns());
        json.field("text", delay.text);
        json.field("task", delay.culprit ? view.index.number_of(delay.culprit) : 0);
    });
}

}  // namespace taskscope
