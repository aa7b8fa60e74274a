#include "present/server/api.hpp"

#include <mutex>

#include "present/json/view_json.hpp"
#include "present/server/query.hpp"

namespace taskscope::server {
namespace {

constexpr std::int64_t kMaxPixels = 8192;
constexpr std::int64_t kMaxCells = 1 << 20;  // pixels times lanes
constexpr std::size_t kMaxSpansPerPicture = 24'000;
constexpr std::size_t kMaxPathSteps = 1000;
constexpr std::size_t kMaxArrows = 1000;

void write_picture(JsonWriter& json, const Query& query) {
    const TraceView& view = query.run();
    const Interval range = query.range("from", "to");
    const std::int64_t width = std::min(query.number("width", 1, kMaxPixels), range.duration_ns());
    PictureRequest request{{range, static_cast<std::size_t>(width)},
                           kModes[query.index("mode", kModes.size())],
                           query.index("first", view.lanes.size() + 1),
                           static_cast<std::size_t>(query.number("count", 0, kMaxCells / width))};
    request.span_limit =
        std::min(request.pixels.count * 2, kMaxSpansPerPicture / std::max<std::size_t>(request.lane_count, 1));
    json.field("width", width);
    write_lanes(json, view, request);
    write_tracks(json, view, request.pixels);
    if (query.has("messages")) {
        write_arrows(json, "messages", view.arrows.sample(range, request.first_lane, request.lane_count, kMaxArrows));
        write_arrows(json, "hand_overs",
                     view.hand_overs.sample(range, request.first_lane, request.lane_count, kMaxArrows));
    }
    if (!query.has("path")) return;
    const Path& path = view.paths[query.index("path", kPaths)];
    write_path_steps(json, view, path, view.path_steps_in(path, range, kMaxPathSteps));
}

void write_step(JsonWriter& json, const Query& query) {
    const Path& path = query.run().paths[query.index("path", kPaths)];
    write_path_steps(json, query.run(), path, {query.index("step", path.stops.size())});
}

void write_range(JsonWriter& json, const Query& query) {
    // Each works on a copy of the trace, so they take turns.
    static std::mutex turn;
    const std::lock_guard lock(turn);
    const OpenTrace window(query.run().cut_to(query.range("from", "to")));
    write_fields(json, summarise(window));
}

void write_named_task(JsonWriter& json, const Query& query) {
    const TraceView& view = query.run();
    const std::size_t process = query.index("process", view.processes.size());
    write_task(json, view, process, view.processes[process]->index.find(query.text("task")));
}

void write_task_at(JsonWriter& json, const Query& query) {
    const TraceView& view = query.run();
    const Lane& lane = *view.lanes[query.index("lane", view.lanes.size())];
    json.field("task", lane.task_near(query.number("time", 0, kLatestNs) - view.processes[lane.process]->offset_ns,
                                      query.number("reach", 0, kLatestNs)));
}

void write_forecast(JsonWriter& json, const Query& query) {
    ForecastRequest request{.balance = query.has("balance"), .instant_network = query.has("instant_network")};
    if (query.has("workers")) request.workers = parse_worker_counts(query.text("workers"));
    if (query.has("speedup")) request.speedups.push_back(parse_speedup(query.text("speedup")));
    write_fields(json, forecast(query.run().open, request));
}

void write_start(JsonWriter& json, const Query& query) {
    json.objects("runs", query.runs(), [&](const auto& run) { write_overview(json, *run); });
    write_comparison(json, query.runs());
}

struct Route {
    std::string_view question;
    void (*write_fields)(JsonWriter& json, const Query& query);
};

constexpr std::array kRoutes{
    Route{"start", write_start},      Route{"picture", write_picture}, Route{"task", write_named_task},
    Route{"task-at", write_task_at},  Route{"step", write_step},       Route{"range", write_range},
    Route{"predict", write_forecast},
};

}  // namespace

std::optional<std::string> answer(Runs runs, const std::string& question, const Parameters& parameters) {
    const auto* const route = std::ranges::find(kRoutes, question, &Route::question);
    if (route == kRoutes.end()) return std::nullopt;
    return json_object([&](JsonWriter& json) { route->write_fields(json, Query(runs, parameters)); });
}

}  // namespace taskscope::server
