// Takes the writer's place in a build without the library.
#include "present/export/otf2/writer.hpp"

namespace taskscope::exporting {

bool can_write_otf2() { return false; }

void write_otf2(const ExportContext& /*job*/, const std::filesystem::path& /*directory*/) {
    throw InputError("{}", kOtf2Missing);
}

}  // namespace taskscope::exporting
