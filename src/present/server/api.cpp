#include "present/server/api.hpp"

#include "base/number.hpp"
#include "present/json/view_json.hpp"

namespace taskscope::server {
namespace {

constexpr std::int64_t kMaxPixels = 8192;
constexpr std::int64_t kMaxCells = 1 << 20;  // pixels times lanes
constexpr std::size_t kMaxSpansPerPicture = 24'000;
constexpr std::size_t kMaxPathSteps = 1000;
constexpr std::size_t kMaxArrows = 1000;
constexpr Ns kLatestNs = Ns{1} << 60;

class Query {
public:
    Query(Runs runs, const Parameters& parameters) : runs_(runs), parameters_(parameters) {}

    bool has(const std::string& name) const { return parameters_.contains(name); }

    const std::string& text(const std::string& name) const {
        const auto found = parameters_.find(name);
        if (found == parameters_.end()) throw UsageError("the parameter {} is missing", name);
        return found->second;
    }

    std::int64_t number(const std::string& name, std::int64_t least, std::int64_t most) const {
        const auto value = parse_number<std::int64_t>(text(name));
        if (!value || *value < least || *value > most) {
            throw UsageError("{} must be a whole number from {} to {}", name, least, most);
        }
        return *value;
    }

    std::size_t index(const std::string& name, std::size_t count) const {
        return static_cast<std::size_t>(number(name, 0, static_cast<std::int64_t>(count) - 1));
    }

    const TraceView& run() const { return *runs_[has("run") ? index("run", runs_.size()) : 0]; }

private:
    Runs runs_;
    const Parameters& parameters_;
};

void write_picture(JsonWriter& json, const Query& query) {
    const TraceView& view = query.run();
    const Ns from_ns = query.number("from", 0, kLatestNs);
    const Interval range{from_ns, query.number("to", from_ns + 1, kLatestNs)};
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
    if (query.has("messages"))
        write_arrows(json, view.arrows.sample(range, request.first_lane, request.lane_count, kMaxArrows));
    write_path_steps(json, view,
                     query.has("path") ? view.path_steps_in(range, kMaxPathSteps) : std::vector<std::size_t>());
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
    ForecastRequest request{parse_worker_counts(query.text("workers"))};
    if (query.has("speedup")) request.speedups.push_back(parse_speedup(query.text("speedup")));
    write_fields(json, forecast(query.run().open, request));
}

void write_start(JsonWriter& json, Runs runs) {
    json.objects("runs", runs, [&](const auto& run) { write_overview(json, *run); });
    if (runs.size() == 2)
        json.key("diff").object([&] { write_fields(json, diff_of(runs[0]->summary, runs[1]->summary)); });
}

}  // namespace

std::optional<std::string> answer(Runs runs, const std::string& question, const Parameters& parameters) {
    const Query query(runs, parameters);
    if (question == "start") return json_object([&](JsonWriter& json) { write_start(json, runs); });
    if (question == "picture") return json_object([&](JsonWriter& json) { write_picture(json, query); });
    if (question == "task") return json_object([&](JsonWriter& json) { write_named_task(json, query); });
    if (question == "task-at") return json_object([&](JsonWriter& json) { write_task_at(json, query); });
    if (question == "predict") return json_object([&](JsonWriter& json) { write_forecast(json, query); });
    if (question == "step")
        return json_object([&](JsonWriter& json) {
            write_path_steps(json, query.run(), {query.index("step", query.run().path.size())});
        });
    return std::nullopt;
}

}  // namespace taskscope::server
