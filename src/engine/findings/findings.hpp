// Runs every rule, and ranks what they find by simulated gain.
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
    std::optional<Gain> gain;
};

// For a run with no flaw: the kernel whose speed matters most.
struct KernelAdvice {
    LabelId kernel;
    std::optional<Ns> gain_ns;  // were it twice as fast
};

struct Findings {
    std::vector<Finding> ranked;
    std::optional<Ns> combined_gain_ns;  // of the first three together; gains do not add
    std::optional<KernelAdvice> advice;
};

// Above this many tasks at most the three most promising flaws are simulated, under the recorded policy, unless
// `thorough`.
inline constexpr std::size_t kThoroughTaskLimit = 100'000;

// Sets `baseline` if there is a model. Without a replay to trust, flaws are ranked by their observed time and state no
// gain. `meanwhile` is other work, for the core that the replays leave idle first.
Findings rank_findings(const Observations& seen, const ReplayModel* model, Available<Baseline>& baseline, bool thorough,
                       const std::function<void()>& meanwhile);

}  // namespace taskscope
