// The events that the kernel counts for every thread in any case. On a processor newer than itself, PAPI refuses even
// these.
#pragma once

#include <cstdint>
#include <string_view>

namespace taskscope::recorder {

// Events' names are compared without regard to case, in any locale.
bool same_letters(std::string_view a, std::string_view b);

// The bare name of an event that happens only inside the kernel, so that PAPI's default domain reads 0; else empty.
std::string_view event_inside_kernel(std::string_view name);

// By its name in PAPI: the calling thread's count since it began, or TASKSCOPE_UNAVAILABLE.
std::int64_t read_kernel_event(std::string_view name);

}  // namespace taskscope::recorder
