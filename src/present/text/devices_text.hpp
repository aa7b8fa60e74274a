#pragma once

#include "engine/query/summary.hpp"
#include "present/text/page.hpp"

namespace taskscope {

// Each GPU, and what the host was doing while they were idle.
void write_devices(Page& page, const Summary& summary, bool everything);

}  // namespace taskscope
