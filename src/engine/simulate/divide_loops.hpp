// What becomes of parallel loops on another number of workers.
#pragma once

#include "engine/simulate/replay_model.hpp"

namespace taskscope {

// What is assumed of a loop whose iterations the runtime was never told.
enum class UntoldLoops : std::uint8_t {
    Divide,
    HeaviestIsCoarse  // it has few iterations; or, where one thread ran it between barriers, it is a `master`
};

// Shares out the loops of the outermost teams that had all workers, by their iterations and schedule. Returns their
// work.
Ns divide_loops(const ReplayModel& model, Costs& costs, std::size_t workers, UntoldLoops untold = UntoldLoops::Divide);

}  // namespace taskscope
