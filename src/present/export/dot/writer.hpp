// The task graph, for Graphviz.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_dot(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
