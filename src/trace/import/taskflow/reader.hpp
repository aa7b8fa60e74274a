// The JSON profile that a Taskflow program writes under TF_ENABLE_PROFILER.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::taskflow {

bool recognises(std::string_view head);

// Throws InputError.
void read(InputFile& file, Draft& draft);

}  // namespace taskscope::import::taskflow
