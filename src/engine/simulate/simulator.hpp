// A deterministic, non-preemptive list scheduler on the graph of a run.
#pragma once

#include "engine/simulate/replay_model.hpp"

namespace taskscope {

inline constexpr std::size_t kMaxSimulatedWorkers = 65536;

// The makespan; nothing if the simulated program deadlocks.
std::optional<Ns> simulate(const RunModel& model, const RunCosts& costs);

}  // namespace taskscope
