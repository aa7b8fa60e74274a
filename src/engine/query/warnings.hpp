// What a reader must know before trusting a summary: what is missing from the trace, and what contradicts itself.
#pragma once

#include "engine/query/summary.hpp"

namespace taskscope {

std::vector<std::string> warnings_of(const Summary& summary, Depth depth);

}  // namespace taskscope
