// What is odd or impossible in a trace, and what an importer repaired or ignored.
#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

struct Anomaly {
    std::string what;
    std::string first_place;
    std::uint64_t count = 0;
};

using Anomalies = std::vector<Anomaly>;

}  // namespace taskscope
