#include <cmath>

#include "base/base64.hpp"
#include "base/parallel.hpp"
#include "present/json/view_json.hpp"

namespace taskscope {
namespace {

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

void write_spans(JsonWriter& json, const std::vector<Span>& spans, Ns offset_ns) {
    json.key("spans").array(spans, [&](const Span& span) {
        std::uint32_t packed = 0;
        for (std::size_t mode = 0; mode < kModes.size(); ++mode)
            packed |= std::uint32_t{span.categories[mode]} << (6 * mode);
        json.value(span.interval.begin_ns + offset_ns);
        json.value(span.interval.duration_ns());
        json.value(std::lround(span.weight * 10000));
        json.value(span.task);
        json.value(span.label ? std::int64_t{span.label.value} : -1);
        json.value(packed);
    });
}

struct LaneContent {
    std::optional<std::vector<Span>> spans;
    std::vector<std::pair<std::size_t, std::string>> layers;
};

LaneContent content_of(const Lane& lane, const Pixels& own, const PictureRequest& request) {
    LaneContent content{lane.spans(own.range, request.span_limit)};
    if (!content.spans) content.layers = layers_of(lane.shares(own, request.mode), own.count);
    return content;
}

void write_content(JsonWriter& json, const LaneContent& content, Ns offset_ns) {
    if (content.spans) return write_spans(json, *content.spans, offset_ns);
    json.objects("layers", content.layers, [&](const auto& layer) {
        json.field("category", layer.first);
        json.key("shares").ascii(layer.second);
    });
}

}  // namespace

void write_lanes(JsonWriter& json, const TraceView& view, const PictureRequest& request) {
    struct Row {
        Ns offset_ns = 0;
        LaneContent content;
        std::vector<LaneContent> stalls;
    };
    const std::size_t first = std::min(request.first_lane, view.lanes.size());
    std::vector<Row> rows(std::min(request.lane_count, view.lanes.size() - first));
    parallel_for(rows.size(), [&](std::size_t i) {
        const Lane& lane = *view.lanes[first + i];
        const Pixels own{view.range_in(lane, request.pixels.range), request.pixels.count};
        rows[i] = {view.processes[lane.process]->offset_ns, content_of(lane, own, request)};
        for (const auto& stall : lane.stalls) rows[i].stalls.push_back(content_of(*stall, own, request));
    });
    json.objects("lanes", rows, [&](const Row& row) {
        write_content(json, row.content, row.offset_ns);
        json.objects("stalls", row.stalls,
                     [&](const LaneContent& stall) { write_content(json, stall, row.offset_ns); });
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

void write_path_steps(JsonWriter& json, const TraceView& view, const Path& path,
                      const std::vector<std::size_t>& steps) {
    json.objects("steps", steps, [&](std::size_t step) {
        const ObservedPath::Stop& stop = path.stops[step];
        const ProcessView& process = *view.processes[stop.process];
        json.field("step", step);
        json.field("process", stop.process);
        json.field("task", process.index.number_of(process.analysis.process.strands.task[stop.strand]));
        json.field("lane", process.lane_of(stop.strand));
        json.field("begin", view.on_axis(stop).begin_ns);
        json.field("end", view.on_axis(stop).end_ns);
    });
}

void write_arrows(JsonWriter& json, std::string_view key, const MessageArrows::Sample& sample) {
    json.key(key).object([&] {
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

}  // namespace taskscope
