// What is measured beyond times, for people: rates, sizes, events, monitors, and the fields of tasks.
#pragma once

#include "engine/analysis/profile.hpp"
#include "engine/query/grouping.hpp"
#include "present/text/page.hpp"

namespace taskscope {

// Appends GFlop/s and GB/s, where some row has them, to a table with a row for each of `listed`, which lies in
// `profile`.
void add_rate_columns(Table& table, const Profile& profile, std::span<const NamedTimes> listed);

// Whether the regions say nothing that the kernels' rates do not: all are library calls made by tasks.
bool regions_repeat_kernels(const Profile& profile);

// Events per kernel and monitors; with `everything`, sizes too.
void write_measured(Page& page, const Profile& profile, bool everything);
void write_text(Page& page, const Grouping& grouping, bool everything);

// Its fields, sequence, iteration, flops and events; nothing if it has none.
void write_task_detail(Page& page, const Process& process, TaskId task);

}  // namespace taskscope
