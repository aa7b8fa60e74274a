// Runs in order of time, and where their figures changed.
#pragma once

#include "engine/series/run_figures.hpp"

namespace taskscope {

inline constexpr std::size_t kLeastHistoryRuns = 4;

struct Shift {
    std::size_t run = 0;  // the first at the new level
    Ns before_ns = 0;
    Ns after_ns = 0;
    bool confirmed = true;  // more than one run stands on each side
};

// Shifts that stand out from the series' own noise, and are over 5% of a value with `floor_ns` added.
std::vector<Shift> shifts_in(const std::vector<double>& values_ns, double floor_ns);

struct Trend {
    enum class Kind : std::uint8_t { Wall, Cause, Kernel };

    Kind kind = Kind::Wall;
    std::string name;
    std::vector<double> values_ns;  // for each run; those of causes and kernels are per worker
    std::vector<Shift> shifts;
};

std::string_view name_of(Trend::Kind kind);

struct History {
    std::vector<RunFigures> runs;
    std::vector<Trend> trends;  // the wall time first
    std::vector<std::string> warnings;

    // What else differs from the run before: "the workers, from 4 to 8".
    std::vector<std::string> circumstances_at(std::size_t run) const;
};

History history_of(std::vector<RunFigures> runs, std::vector<std::string> warnings);

}  // namespace taskscope
