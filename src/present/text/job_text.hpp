#pragma once

#include "engine/query/summary.hpp"
#include "present/text/page.hpp"

namespace taskscope {

// A row for each of `count` ranks. If those are not all, they are the ones that executed most and least.
Table rank_table(const Summary& summary, const JobSummary& job, std::size_t count);

}  // namespace taskscope
