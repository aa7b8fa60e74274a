// Parallel loops, in the summary and in `why`.
#pragma once

#include "engine/query/loop_query.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

void write_loops(JsonWriter& json, const std::vector<LoopTotals>& loops);
void write_fields(JsonWriter& json, const LoopExplanation& explanation);

}  // namespace taskscope
