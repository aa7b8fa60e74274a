// What one quick pass over a long run tells, before any of it is analysed: its phases, and when each thread was at
// work.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace taskscope {

struct Outline {
    struct Row {
        std::string name;
        std::vector<float> at_work;  // the share of each of equal steps of the run
    };
    // Phases that are too short to point at share one.
    struct Stage {
        Interval interval;
        std::uint64_t phases = 0;
    };

    std::string command;
    std::string incomplete;  // why; empty if the trace is whole
    Ns duration_ns = 0;
    std::uint64_t tasks = 0;
    std::size_t memory_bytes = 0;  // that an analysis of the whole is expected to need
    std::vector<Row> rows;
    std::vector<Stage> stages;
};

}  // namespace taskscope
