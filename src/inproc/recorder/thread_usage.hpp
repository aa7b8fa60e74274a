// Records what the kernel knows of threads: CPU time, time spent waiting for a core, and affinity.
#pragma once

#include <sys/types.h>

namespace taskscope::recorder {

void record_thread_usage(pid_t thread);

// Includes threads that never recorded anything, such as a BLAS library's.
void record_usage_of_all_threads();

}  // namespace taskscope::recorder
