// The JSON of what the samples tell.
#pragma once

#include "engine/query/summary.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

// `sampling`, `executing`, `waiting`, `threads` and `functions`.
void write_sampled(JsonWriter& json, const Summary& summary);
// The `executing` of an entry of `kernels`, `parallel_regions` or `regions`.
void write_use(JsonWriter& json, const Summary& summary, const BigVector<NamedTimes>& list, const NamedTimes& times);

}  // namespace taskscope
