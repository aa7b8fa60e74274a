// Which code a task runs. OMPT gives only the address of its creation, and for a taskloop that lies inside libomp.
#pragma once

#include <omp-tools.h>

namespace taskscope::adapters::ompt {

void locate_runtime(const void* address_inside, const char* version);
bool inside_runtime(const void* address);

// The task's outlined function, or null if this runtime does not keep it where LLVM's does.
const void* routine_of(const ompt_data_t* task);

}  // namespace taskscope::adapters::ompt
