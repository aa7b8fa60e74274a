// Simulates a run as it was and as it might be. Only the ratio of the two is trusted, and only if the first is close to
// what was observed.
#pragma once

#include <array>

#include "engine/simulate/simulator.hpp"

namespace taskscope {

inline constexpr double kMaxReplayError = 0.05;
inline constexpr std::array kAllSchedulings{Scheduling::Recorded, Scheduling::Fifo, Scheduling::Lifo,
                                            Scheduling::SubmissionOrder, Scheduling::CriticalPath};

struct Baseline {
    Ns simulated_ns = 0;
    double error = 0;  // against the observed time, without its sign

    bool trusted() const { return error <= kMaxReplayError; }
};

Available<Baseline> replay_baseline(const ReplayModel& model);

// Sets the number of workers, and shares out the loops of top-level parallel regions evenly among them.
// Returns whether such loops matter to the run.
bool change_workers(const ReplayModel& model, Costs& costs, std::size_t workers);

void speed_up_kernel(const ReplayModel& model, Costs& costs, LabelId kernel, double factor);

struct WhatIf {
    std::optional<std::size_t> workers;
    std::vector<std::pair<LabelId, double>> speedups;
};

struct Prediction {
    std::size_t workers = 0;
    Ns bound_ns = 0;
    // Missing if the baseline is not trusted, or the changed program deadlocks.
    std::optional<Ns> predicted_ns;
    std::optional<Ns> low_ns;
    std::optional<Ns> high_ns;
    bool divided_loops = false;
};

Prediction predict(const ReplayModel& model, const Baseline& baseline, const WhatIf& what_if);

}  // namespace taskscope
