// What the viewer asks for. The server answers with these one at a time; a report holds them all.
// Times are on the axis that all processes share. ui/test/types.test.js holds them to ui/src/data/types.ts.
#pragma once

#include "present/json/reports.hpp"
#include "present/timeline/outline.hpp"
#include "present/timeline/view.hpp"

namespace taskscope {

struct PictureRequest {
    Pixels pixels;
    Mode mode = Mode::Kernel;
    std::size_t first_lane = 0;
    std::size_t lane_count = 0;
    std::size_t span_limit = 0;  // a lane with more than this many things in range comes as shares of pixels
};

// view_overview_json.cpp
void write_overview(JsonWriter& json, const TraceView& view);
void write_comparison(JsonWriter& json, Runs runs);
void write_outline(JsonWriter& json, const Outline& outline);

// view_picture_json.cpp
void write_lanes(JsonWriter& json, const TraceView& view, const PictureRequest& request);
void write_tracks(JsonWriter& json, const TraceView& view, const Pixels& pixels);
void write_path_steps(JsonWriter& json, const TraceView& view, const Path& path, const std::vector<std::size_t>& steps);
void write_arrows(JsonWriter& json, std::string_view key, const MessageArrows::Sample& sample);

// view_task_json.cpp
// Where a task is on the timeline; with no lane if it never ran.
void write_place(JsonWriter& json, const ProcessView& view, TaskId task);
void write_task(JsonWriter& json, const TraceView& view, std::size_t process, TaskId task);

}  // namespace taskscope
