// What the viewer asks for. The server answers with these one at a time; a report holds them all.
// Times are on the axis that all processes share. ui/src/data/types.ts mirrors the fields.
#pragma once

#include "present/json/reports.hpp"
#include "present/timeline/view.hpp"

namespace taskscope {

struct PictureRequest {
    Pixels pixels;
    Mode mode = Mode::Kernel;
    std::size_t first_lane = 0;
    std::size_t lane_count = 0;
    std::size_t span_limit = 0;  // a lane with more than this many things in range comes as shares of pixels
};

void write_overview(JsonWriter& json, const TraceView& view);
void write_lanes(JsonWriter& json, const TraceView& view, const PictureRequest& request);
void write_tracks(JsonWriter& json, const TraceView& view, const Pixels& pixels);
void write_path_steps(JsonWriter& json, const TraceView& view, const std::vector<std::size_t>& steps);
void write_arrows(JsonWriter& json, const MessageArrows::Sample& sample);
void write_task(JsonWriter& json, const TraceView& view, std::size_t process, TaskId task);
void write_spans(JsonWriter& json, const std::vector<Span>& spans, Ns offset_ns);

}  // namespace taskscope
