// The fields of sweep, tune and history.
#pragma once

#include "engine/series/history.hpp"
#include "engine/series/sweep.hpp"
#include "engine/series/tuning.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

void write_fields(JsonWriter& json, const Sweep& sweep);
void write_fields(JsonWriter& json, const Tuning& tuning);
void write_fields(JsonWriter& json, const History& history);

}  // namespace taskscope
