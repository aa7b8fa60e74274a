#include "present/server/api.hpp"

#include <mutex>

#include "present/json/view_json.hpp"
#include "present/server/query.hpp"
#include "present/views/flame.hpp"
#include "present/views/loop_shares.hpp"
#include "present/views/source_lines.hpp"
#include "present/views/sql_box.hpp"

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
    json.text_or_null("series", query.surroundings.series.kind());
}

views::FlameScope flame_scope(const Query& query) {
    const std::string& scope = query.text("scope");
    if (scope == "run") return views::WholeRun();
    if (scope == "critical") return views::CriticalPath();
    if (scope == "observed") return views::PathObserved();
    if (scope == "range") return query.range("from", "to");
    if (scope != "task") throw UsageError("there is no such scope");
    const std::size_t process = query.index("process", query.run().processes.size());
    return views::OneTask{process, query.run().processes[process]->index.find(query.text("task"))};
}

void write_functions(JsonWriter& json, const Query& query) {
    if (query.text("scope") == "difference")
        return views::write_flame_difference(json, *query.runs().front(), *query.runs().back());
    views::write_flame(json, query.run(), flame_scope(query));
}

void write_places(JsonWriter& json, const Query& query) { views::write_places(json, views::places_of(query.run())); }

// A place is asked for by its number, so that no request can name a file.
void write_lines(JsonWriter& json, const Query& query) {
    const std::vector<views::Place> places = views::places_of(query.run());
    views::SourceLines(query.run(), *query.surroundings.files).write(json, places[query.index("place", places.size())]);
}

void write_loops(JsonWriter& json, const Query& query) { views::write_loop_shares(json, query.run()); }

void write_series(JsonWriter& json, const Query& query) {
    views::write_series(json, query.run(), query.surroundings.series);
}

views::SqlBox& sql_box() {
    static views::SqlBox box;
    return box;
}

void write_rows(JsonWriter& json, const Query& query) {
    sql_box().write_answer(json, query.run(), query.text("query"), query.number("ticket", 0, INT64_MAX));
}

void cancel_query(JsonWriter& /*json*/, const Query& query) { sql_box().cancel(query.number("ticket", 0, INT64_MAX)); }

struct Route {
    std::string_view question;
    void (*write_fields)(JsonWriter& json, const Query& query);
};

constexpr std::array kRoutes{
    Route{"start", write_start},      Route{"picture", write_picture}, Route{"task", write_named_task},
    Route{"task-at", write_task_at},  Route{"step", write_step},       Route{"range", write_range},
    Route{"predict", write_forecast}, Route{"flame", write_functions}, Route{"places", write_places},
    Route{"lines", write_lines},      Route{"loops", write_loops},     Route{"series", write_series},
    Route{"sql", write_rows},         Route{"cancel", cancel_query},
};

}  // namespace

std::optional<std::string> answer(Runs runs, const views::Surroundings& surroundings, const std::string& question,
                                  const Parameters& parameters) {
    const auto* const route = std::ranges::find(kRoutes, question, &Route::question);
    if (route == kRoutes.end()) return std::nullopt;
    return json_object([&](JsonWriter& json) { route->write_fields(json, Query(runs, surroundings, parameters)); });
}

}  // namespace taskscope::server
