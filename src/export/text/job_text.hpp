#pragma once

#include "export/text/page.hpp"
#include "job/job_summary.hpp"

namespace taskscope {

// A row for each of `count` ranks. If those are not all, they are the ones that executed most and least.
Table rank_table(const JobSummary& job, std::size_t count);

}  // namespace taskscope
