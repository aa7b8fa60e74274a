// Perfetto's own format: TrackEvent packets in protobuf.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_perfetto(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
