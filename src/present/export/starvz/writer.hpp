// The four files of starpu_fxt_tool that `starvz --use-paje-trace` reads.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

// Creates the directory.
void write_starvz(const ExportContext& context, const std::filesystem::path& directory);

// Paje, with StarPU's types, names and fields.
void write_starpu_paje(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
