// StarPU's tasks.rec, for recutils and StarPU's own tools.
#pragma once

#include "present/export/common/export_context.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {

void write_rec(const ExportContext& context, Output& output);

// StarVZ splits its lines at every comma, minds no quotes, and has room for 500 bytes. This text survives that.
std::string plain_cell(std::string_view text);
// With such texts, and every column that StarVZ needs.
void write_plain_rec(const ExportContext& context, Output& output);

}  // namespace taskscope::exporting
