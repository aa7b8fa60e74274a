#pragma once

#include "export/json/json_writer.hpp"
#include "query/summary.hpp"

namespace taskscope {

// The summary's `communication`.
void write_communication(JsonWriter& json, const Summary& summary);

}  // namespace taskscope
