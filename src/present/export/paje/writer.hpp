// Paje, for ViTE and pj_dump.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_paje(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
