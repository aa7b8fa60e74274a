// Perfetto's own format. Its track events mean what Chrome's JSON events do, and are read as those.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::perfetto {

bool recognises(std::string_view head);

// Throws InputError.
void read(InputFile& file, Draft& draft);

}  // namespace taskscope::import::perfetto
