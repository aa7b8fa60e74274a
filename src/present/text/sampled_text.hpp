// The text of what the samples tell.
#pragma once

#include "engine/query/summary.hpp"
#include "present/text/page.hpp"

namespace taskscope {

// A line each on the time inside `executing`, and on waiting.
void write_core_use(Page& page, const SampledProfile& sampled, bool everything);
// The functions, the serial parts, the rank that others wait for, and the threads; or what is missing.
void write_sampled(Page& page, const Summary& summary, bool everything);

}  // namespace taskscope
