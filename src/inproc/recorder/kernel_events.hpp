// The events that the kernel counts for every thread in any case. On a processor newer than itself, PAPI refuses even
// these.
#pragma once

#include <cstdint>
#include <string_view>

namespace taskscope::recorder {

// By its name in PAPI: the calling thread's count since it began, or TASKSCOPE_UNAVAILABLE.
std::int64_t read_kernel_event(std::string_view name);

}  // namespace taskscope::recorder
