// Chrome's JSON trace events.
#pragma once

#include "export/common/job.hpp"
#include "export/common/output.hpp"

namespace taskscope::exporting {

void write_chrome(const Job& job, Output& output);

}  // namespace taskscope::exporting
