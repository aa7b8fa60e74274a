// The events in which PyTorch's profiler passes on what CUPTI told it.
#pragma once

#include "trace/import/chrome/timeline.hpp"

namespace taskscope::import::chrome {

// Adds a call, an operation or a synchronisation to the timeline's log. True unless the slice is a region too, as a
// call is, or is none of these.
bool take_gpu_slice(const Event& event, const Interval& interval, Track& track, Timeline& timeline, Draft& draft);

}  // namespace taskscope::import::chrome
