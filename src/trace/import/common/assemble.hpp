#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

// Time 0 of every process is the first event of the trace. Throws InputError.
Trace assemble(Draft draft);

}  // namespace taskscope::import
