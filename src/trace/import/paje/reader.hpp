// Paje traces, as StarPU, SimGrid, EZTrace and taskscope write them.
#pragma once

#include "trace/import/common/draft.hpp"
#include "trace/import/common/input_file.hpp"

namespace taskscope::import::paje {

bool recognises(std::string_view head);

// With `tasks_known`, StarPU's kernels are left to the tasks.rec that is read next. Throws InputError.
void read(InputFile& file, Draft& draft, bool tasks_known);

}  // namespace taskscope::import::paje
