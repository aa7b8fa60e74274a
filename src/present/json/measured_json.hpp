// The JSON of what is measured beyond times: problems, events, monitors, and the fields of tasks.
#pragma once

#include "engine/analysis/profile.hpp"
#include "engine/query/grouping.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

// The extremes and quantiles, which are null if any were folded; and how many were.
void write_spread(JsonWriter& json, const Durations& durations, bool timed);
// Further fields of an entry of `kernels` (or `parallel_regions`), and of `regions`.
void write_volume(JsonWriter& json, const DataVolume& volume);
void write_kernel_detail(JsonWriter& json, const Profile& profile, const NamedTimes& kernel);
void write_region_detail(JsonWriter& json, const Profile& profile, const NamedTimes& region);

void write_monitors(JsonWriter& json, const Profile& profile);
void write_fields(JsonWriter& json, const Grouping& grouping);

// `bytes`, `size`, `class`, `fields` and `events` of one task.
void write_task_detail(JsonWriter& json, const Process& process, TaskId task);

}  // namespace taskscope
