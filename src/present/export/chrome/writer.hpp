// Chrome's JSON trace events.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_chrome(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
