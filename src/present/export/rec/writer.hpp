// StarPU's tasks.rec, for recutils and StarVZ.
#pragma once

#include "present/export/common/job.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_rec(const Job& job, Output& output);

}  // namespace taskscope::exporting
