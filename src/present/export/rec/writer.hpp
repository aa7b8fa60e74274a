// StarPU's tasks.rec, for recutils and StarVZ.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_rec(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
