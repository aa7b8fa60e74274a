// What runs on several worker counts show of how a program's work and its runtime's cost change.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

// Each curve has a value for each measured count.
struct ScalingFit {
    using Curve = std::vector<double>;

    std::vector<std::size_t> workers;  // ascending
    Curve busy_workers;
    // Time over that in the run that is replayed. By kernel or parallel region; "" is all other code.
    std::map<std::string, Curve> slowdowns;
    Curve runtime_shares;  // what the runtime takes beyond the replay, as a share of the replay's time
    std::size_t runs = 0;
    std::optional<double> noise;  // of a run's time: its relative standard deviation
    bool same_input = true;
    bool outgrows_cache = false;  // the measured input fitted in the cache, and the predicted one does not

    std::size_t nearest_count(std::size_t count) const;
    // Between the measured counts, and flat beyond them.
    double at(const Curve& curve, std::size_t count) const;
    // Beyond the measured counts, a rise goes on with the busy workers, at most as a saturated resource would make it.
    double slowdown_at(const Curve& curve, std::size_t count, double busy) const;
};

}  // namespace taskscope
