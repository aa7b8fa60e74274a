// Reads the traces that `taskscope run` writes.
#pragma once

#include "model/process.hpp"

namespace taskscope::native {

// One process's file. Throws InputError only if nothing in it can be used.
Process read_process(const std::string& path);

// A trace directory, or one file of one. Throws InputError.
Trace read_trace(const std::string& path);

// The trace in `directory` that was written last. Throws InputError if there is none.
std::string newest_trace(const std::string& directory);

}  // namespace taskscope::native
