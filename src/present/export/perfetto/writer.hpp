// Perfetto's own format: TrackEvent packets in protobuf.
#pragma once

#include "present/export/common/job.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_perfetto(const Job& job, Output& output);

}  // namespace taskscope::exporting
