#pragma once

#include "engine/query/summary.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

// The summary's `communication`.
void write_communication(JsonWriter& json, const Summary& summary);
void write_blocked(JsonWriter& json, const std::optional<BlockedCall>& call);

}  // namespace taskscope
