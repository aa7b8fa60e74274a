// What the viewer shows beside its traces.
#pragma once

#include "present/views/run_series.hpp"
#include "present/views/source_files.hpp"

namespace taskscope::views {

struct Surroundings {
    const RunSeries& series;
    const SourceFiles* files = nullptr;  // null if no source may be shown
};

}  // namespace taskscope::views
