#pragma once

#include "present/json/json_writer.hpp"
#include "present/timeline/view.hpp"

namespace taskscope::views {

// The longest loops of the main process, each as `why` explains it.
void write_loop_shares(JsonWriter& json, const TraceView& view);

}  // namespace taskscope::views
