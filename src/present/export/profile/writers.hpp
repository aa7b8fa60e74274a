// The sampled functions, for tools that draw profiles and flame graphs.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

// Both throw InputError if the trace has no sampled functions.
void write_pprof(const ExportContext& context, Output& output);
// A line for each stack: "main;solve;dot 997", in microseconds.
void write_folded_stacks(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
