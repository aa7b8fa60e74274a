// The what-if in which every rank has the same work for each of its workers.
#pragma once

#include "engine/simulate/replay_model.hpp"

namespace taskscope {

// A rank with too much sheds it where it has more than the others. One with too little takes it on at the same time, so
// that the ranks stay in step, and at the same place if it passes there too.
void balance_ranks(const RunModel& model, RunCosts& costs);

}  // namespace taskscope
