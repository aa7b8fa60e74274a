// A deterministic, non-preemptive list scheduler on the strand graph.
#pragma once

#include <stop_token>

#include "engine/simulate/replay_model.hpp"

namespace taskscope {

inline constexpr std::size_t kMaxSimulatedWorkers = 65536;

// The makespan; nothing if the simulated program deadlocks, or the replay is stopped.
std::optional<Ns> simulate(const ReplayModel& model, const Costs& costs, const std::stop_token& stop = {});

}  // namespace taskscope
