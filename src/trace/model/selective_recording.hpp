// A trace that leaves things out on purpose says so, and keeps no figure that they would make wrong.
#pragma once

#include "trace/model/thread_builder.hpp"

namespace taskscope {

// For pauses, a size cap, a kernel filter, and statistics only.
void apply_selective_recording(Process& process, std::vector<MeasurementFacts::Switched> switches);

// Each run that nests properly among the thread's regions becomes one.
void show_monitors_as_regions(Thread& thread);

}  // namespace taskscope
