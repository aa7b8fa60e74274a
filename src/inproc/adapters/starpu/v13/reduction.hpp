#pragma once

#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

// Set while StarPU submits the tasks that finish a reduction.
inline thread_local starpu_data_handle_t t_reducing;

}  // namespace taskscope::adapters::starpu
