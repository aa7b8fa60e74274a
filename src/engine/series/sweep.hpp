// What the runs of a sweep say together. docs/predictions.md defines the figures.
#pragma once

#include "engine/series/run_figures.hpp"

namespace taskscope {

// The parts of a run's time beyond the base run's over the ratio of their workers.
struct LostTime {
    Ns inflation_ns = 0;
    Ns runtime_ns = 0;
    Ns idle_ns = 0;
};

struct SweepPoint {
    std::string name;  // "NB=128 workers=2"
    std::vector<std::pair<std::string, std::string>> settings;
    std::optional<std::size_t> asked_workers;
    Repeats repeats;

    // Against the point with the fewest workers among those that differ only in workers.
    std::size_t base = 0;
    double speedup = 1;
    double computation = 1;
    LostTime lost;

    std::size_t workers() const { return repeats.median_run().workers; }
};

enum class Resource : std::uint8_t { Bandwidth, FalseSharing, PageFaults, SharedCores, Blocking, MoreWork };

std::string_view name_of(Resource resource);

struct InflatedKernel {
    std::string name;
    std::string source;
    double slowdown = 1;
    Ns lost_ns = 0;  // of wall time
    Resource resource = Resource::Bandwidth;
};

struct Inflation {
    std::size_t point = 0;
    std::vector<InflatedKernel> kernels;  // worst first
    Ns gain_ns = 0;
    std::string title;
    std::string evidence;
    std::string action;
};

struct SweepFailure {
    std::string name;
    std::string reason;
};

struct Sweep {
    std::string directory;
    std::vector<SweepPoint> points;  // each has a run
    std::vector<SweepFailure> failures;

    std::size_t best = 0;
    std::vector<std::size_t> tied;  // that the noise does not tell from the best
    std::optional<double> noise;
    std::vector<Inflation> findings;
    std::vector<std::string> warnings;
};

// Fills in all that follows from the points' runs. There must be a point.
void analyse(Sweep& sweep);

}  // namespace taskscope
