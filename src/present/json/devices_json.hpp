#pragma once

#include "engine/query/summary.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

// The field "gpu", which is null without one.
void write_devices(JsonWriter& json, const Summary& summary);

}  // namespace taskscope
