// Critical sections, ordered sections and OpenMP's locks.
#pragma once

#include <omp-tools.h>

namespace taskscope::adapters::ompt {

void subscribe_to_locks(ompt_set_callback_t set_callback);

}  // namespace taskscope::adapters::ompt
