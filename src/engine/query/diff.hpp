// How two runs differ. Worker time is divided by each run's workers, so that the parts add up to the change in wall
// time.
#pragma once

#include "engine/query/summary.hpp"

namespace taskscope {

struct DiffRow {
    std::string name;
    Ns a_ns = 0;
    Ns b_ns = 0;
    std::uint64_t a_calls = 0;
    std::uint64_t b_calls = 0;
    Ns a_mean_ns = 0;
    Ns b_mean_ns = 0;
    bool a_known = true;  // false for a cause that the trace cannot tell
    bool b_known = true;
    std::string id;  // of a kernel, by which the two sides are matched

    Ns change_ns() const { return b_ns - a_ns; }
};

// Nothing on the side where it is not set.
struct ChangedSetting {
    std::string name;
    std::optional<std::string> a;
    std::optional<std::string> b;
};

struct Diff {
    const Summary& a;
    const Summary& b;
    std::vector<DiffRow> causes;                 // the last is the time before and after the workers' lives
    std::vector<DiffRow> kernels;                // largest change first; parallel regions too
    std::vector<std::string> graph_differences;  // in what does not depend on timing
    std::vector<std::string> warnings;
    std::vector<ChangedSetting> changed_settings;  // the scheduler first
};

std::string describe_unmatched(const std::vector<std::string>& kernels);

// Throws InputError if a trace has no times.
Diff diff_of(const Summary& a, const Summary& b);

// Why the times of two runs should not be compared: losses, other machines, other worker counts.
std::vector<std::string> objections_to_comparing(const Trace& a, const Trace& b);

}  // namespace taskscope
