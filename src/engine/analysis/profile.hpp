// Time and counts by name: the part of a summary that needs no graph.
#pragma once

#include <map>

#include "engine/analysis/lock_profile.hpp"
#include "engine/analysis/loop_totals.hpp"
#include "engine/analysis/measured.hpp"

namespace taskscope {

struct NamedTimes {
    std::string name;
    RareText source;
    Durations durations;
    std::optional<double> flops;   // of all calls; known only if every call stated its own
    std::optional<Ns> self_ns;     // of a region: outside the regions and calls within it
    std::uint64_t executions = 0;  // of a parallel region, whose durations are those of its members; 0 if unknown
};

struct CounterTotals {
    std::string name;
    std::uint64_t samples = 0;
    double min = 0;
    double max = 0;
    double last = 0;
};

struct IterationSpan {
    std::int64_t iteration = 0;
    Interval interval;  // from its first task's start to its last task's end; without tasks, from mark to mark
    std::uint64_t tasks = 0;

    void add(const IterationSpan& more) {
        interval = {std::min(interval.begin_ns, more.interval.begin_ns),
                    std::max(interval.end_ns, more.interval.end_ns)};
        tasks += more.tasks;
    }
};

// Each list is sorted by total time, longest first.
struct Profile {
    BigVector<NamedTimes> kernels;
    BigVector<NamedTimes> regions;
    BigVector<NamedTimes> parallel_regions;  // each member's own time, outside tasks and waits
    std::vector<LoopTotals> loops;           // they need the graph, so `profile_of` leaves them out
    std::vector<CounterTotals> counters;
    Measured measured;
    LockProfile locks;
    std::uint64_t tasks = 0;
    std::uint64_t unfinished_tasks = 0;
    std::uint64_t cancelled_tasks = 0;
    std::uint64_t transfer_count = 0;
    std::uint64_t transfer_bytes = 0;

    void merge(Profile&& other);
};

// By analysis/kernel_ids.hpp.
std::vector<std::string> ids_of(const BigVector<NamedTimes>& list);

Profile profile_of(const Process& process);
std::vector<IterationSpan> iterations_of(const Process& process);
// One for each iteration, in order.
std::vector<IterationSpan> merged(std::vector<IterationSpan> spans);

}  // namespace taskscope
