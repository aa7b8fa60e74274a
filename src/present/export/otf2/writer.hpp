// OTF2, for Vampir.
#pragma once

#include <filesystem>

#include "present/export/common/export_context.hpp"

namespace taskscope::exporting {

inline constexpr std::string_view kOtf2Missing =
    "this taskscope was built without OTF2; install libotf2-trace-dev (version 3) and rebuild";

bool can_write_otf2();
// Creates the directory, whose anchor file is traces.otf2.
void write_otf2(const ExportContext& context, const std::filesystem::path& directory);

}  // namespace taskscope::exporting
