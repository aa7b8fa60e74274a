// The flaws that lie between ranks. The replay models one process, so they state the time observed and no gain.
#pragma once

#include "engine/findings/findings.hpp"
#include "engine/job/job_summary.hpp"

namespace taskscope {

// Ranks them among the findings of the main process, in whose time their intervals are given.
void add_job_findings(const JobSummary& job, const Process& main, Findings& findings);

}  // namespace taskscope
