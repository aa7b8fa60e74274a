// What becomes of parallel loops on another number of workers.
#pragma once

#include "engine/simulate/replay_model.hpp"

namespace taskscope {

// Shares out evenly the loops of the outermost teams that had all workers. Returns their work.
Ns divide_loops(const ReplayModel& model, Costs& costs, std::size_t workers);

}  // namespace taskscope
