// Sampled time as a tree of callers, for a flame graph.
#pragma once

#include "present/json/json_writer.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::views {

struct WholeRun {};
struct CriticalPath {};
struct PathObserved {};
struct OneTask {
    std::size_t process = 0;
    TaskId task;
};

// An interval is on the common axis.
using FlameScope = std::variant<WholeRun, CriticalPath, PathObserved, OneTask, Interval>;

void write_flame(JsonWriter& json, const TraceView& view, const FlameScope& scope);
// Each frame also has its time in the first run.
void write_flame_difference(JsonWriter& json, const TraceView& before, const TraceView& after);

}  // namespace taskscope::views
