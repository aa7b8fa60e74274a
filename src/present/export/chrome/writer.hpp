// Chrome's JSON trace events.
#pragma once

#include "present/export/common/job.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_chrome(const Job& job, Output& output);

}  // namespace taskscope::exporting
