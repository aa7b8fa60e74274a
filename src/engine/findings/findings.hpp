// Runs every rule, and ranks what they find by its gain in a replay of the whole run.
#pragma once

#include "engine/findings/rule.hpp"
#include "engine/simulate/replay.hpp"

namespace taskscope {

struct Gain {
    Ns recorded_ns = 0;  // under the run's own scheduling policy
    Ns low_ns = 0;       // over the policies tried
    Ns high_ns = 0;
};

struct Finding {
    Flaw flaw;
    std::size_t process = 0;  // where it is plainest: the flaw's tasks and intervals are that one's
    std::optional<Gain> gain;
    std::vector<std::uint64_t> task_numbers;  // of its first few tasks, as `why` takes them
};

// For a run with no flaw: the kernel whose speed matters most.
struct KernelAdvice {
    std::string kernel;
    std::optional<Ns> gain_ns;  // were it twice as fast
};

struct Findings {
    std::vector<Finding> ranked;
    std::optional<Ns> combined_gain_ns;  // of the first three together; gains do not add
    std::optional<KernelAdvice> advice;
};

struct RunObservations {
    std::vector<Observations> processes;  // one for each part of the model, if there is one
    std::optional<JobObservations> job;
    std::size_t main = 0;
    Ns wall_ns = 0;
    const RunModel* model = nullptr;  // null unless its replay can be trusted
    Baseline baseline;
};

// Above this many tasks, unless `thorough`: only the three most promising flaws are simulated, under the recorded
// policy, and none that touches less than a quarter of the first one's gain.
inline constexpr std::size_t kThoroughTaskLimit = 100'000;
// Without a simulation to confirm it, a flaw has to be plain to see.
inline constexpr double kMinUnconfirmedShare = 0.05;

// Without a model, flaws are ranked by their observed time and state no gain.
Findings find_flaws(const RunObservations& seen, bool thorough);
void sort_best_first(std::vector<Finding>& findings);

}  // namespace taskscope
