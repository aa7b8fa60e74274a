// Paje, for ViTE and pj_dump.
#pragma once

#include "present/export/common/job.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_paje(const Job& job, Output& output);

}  // namespace taskscope::exporting
