// StarPU 1.4 exports few of its internal functions, but each task passes through the hooks of a scheduling policy,
// however the library is linked. We put ourselves in front of those.
#pragma once

#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

// False for a context that has no policy.
bool watch_context(unsigned context);

// What the submission hook calls.
void note_submission(starpu_task* task);

}  // namespace taskscope::adapters::starpu
