// A task's fields: what its class's writer writes, and its integer parameters.
#pragma once

#include "inproc/adapters/parsec/library.hpp"

namespace taskscope::adapters::parsec {

// Call it right after the task's end or release, before PaRSEC completes it.
void record_fields(const Task* task);

}  // namespace taskscope::adapters::parsec
