// The runs around the one that is shown: those of a sweep, or of a history.
#pragma once

#include "engine/series/fit_scaling.hpp"
#include "engine/series/history.hpp"
#include "present/json/json_writer.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::views {

struct RunSeries {
    std::vector<ScalingSeries> sweep;  // one for each input; the shown run's first
    std::vector<std::string> sweep_warnings;
    std::optional<History> history;

    // Empty if the run stands alone.
    std::string kind() const { return history ? "history" : sweep.empty() ? "" : "sweep"; }
};

// A sweep comes with what the shown run alone predicts for its worker counts.
void write_series(JsonWriter& json, const TraceView& view, const RunSeries& series);

}  // namespace taskscope::views
