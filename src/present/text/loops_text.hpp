// Parallel loops, for people.
#pragma once

#include "engine/query/loop_query.hpp"
#include "present/text/page.hpp"

namespace taskscope {

Table loop_table(std::span<const LoopTotals> loops);
void write_text(Page& page, const LoopExplanation& explanation);

}  // namespace taskscope
