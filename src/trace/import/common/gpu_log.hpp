#pragma once

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

// Screens the process's `gpu_log`, and chooses the thread that leads the others: the one with the process's own id, or
// else the first that calls. Returns false, and drops the log, if nothing ran on a GPU.
bool adopt_gpu_log(Draft& draft, ProcessDraft& process, const std::string& path);

}  // namespace taskscope::import
