// The time of a run as it might be, and a range for what a replay cannot know.
#pragma once

#include "engine/predict/exposure.hpp"
#include "engine/predict/scaling_fit.hpp"
#include "engine/simulate/replay.hpp"

namespace taskscope {

enum class Assumption : std::uint8_t { Noise, Scheduling, Hardware, System, Runtime, Loops, Input };

std::string_view name_of(Assumption assumption);

// How far the time moves if one assumption fails.
struct Doubt {
    Assumption assumption = Assumption::Noise;
    Ns faster_ns = 0;
    Ns slower_ns = 0;
};

struct WhatIf {
    std::optional<std::size_t> workers;  // of each process that has a task runtime
    std::vector<std::pair<std::string, double>> speedups;
    bool balance = false;
    bool instant_network = false;
    const ScalingFit* fit = nullptr;      // without one, all work keeps its speed
    std::span<const Exposure> exposures;  // one for each part of the model; without them, there is no range
};

struct Prediction {
    std::size_t workers = 0;
    Ns bound_ns = 0;
    // Missing if the baseline is not trusted, or the changed program deadlocks.
    std::optional<Ns> predicted_ns;
    std::optional<Ns> low_ns;
    std::optional<Ns> high_ns;
    std::vector<Doubt> doubts;  // largest first
    bool divided_loops = false;
};

Prediction predict(const RunModel& model, const Baseline& baseline, const WhatIf& what_if);

}  // namespace taskscope
