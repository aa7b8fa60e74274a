// The task graph, for Graphviz.
#pragma once

#include "present/export/common/job.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_dot(const Job& job, Output& output);

}  // namespace taskscope::exporting
