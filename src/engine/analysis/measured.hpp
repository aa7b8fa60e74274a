// What a profile knows by name beyond times: the problems that were solved, events, and monitors. It merges.
#pragma once

#include <map>

#include "engine/analysis/data_volumes.hpp"

namespace taskscope {

// By event name; nothing where some thread could not count it.
using EventSums = std::map<std::string, std::optional<std::int64_t>>;

struct Rated {
    Durations durations;
    std::optional<double> flops;
    std::optional<double> bytes;

    // With `folded`, the figures are the sums of so many.
    void add(Ns duration_ns, std::optional<std::int64_t> more_flops, std::optional<std::int64_t> more_bytes,
             std::uint64_t folded = 0);
    void merge(const Rated& other);
};

struct NamedDetail {
    static constexpr std::size_t kMaxSizes = 256;  // further ones are summed as "other"

    std::optional<double> bytes;
    std::optional<Ns> library_ns;  // of a kernel whose flops are those of its library calls
    std::map<std::string, Rated> sizes;
    std::optional<DataVolume> volume;  // of a kernel's tasks
    EventSums events;
};

struct MonitorSums {
    std::uint64_t runs = 0;
    Ns time_ns = 0;
    std::optional<std::int64_t> cycles = 0;
    EventSums events;

    void merge(const MonitorSums& other);
};

struct MonitorTotals {
    MonitorSums all;
    std::map<std::pair<int, std::uint32_t>, MonitorSums> by_thread;  // by system id of process and thread
};

struct Measured {
    std::map<std::string, NamedDetail> kernels;  // and parallel regions
    std::map<std::string, NamedDetail> regions;
    std::map<std::string, MonitorTotals> monitors;

    void merge(const Measured& other);
};

Measured measured_of(const Process& process);

struct DerivedRate {
    std::string name;
    double value = 0;
};

// Ratios that these events allow: instructions per cycle, and misses per access.
std::vector<DerivedRate> ratios_of(const EventSums& events);

}  // namespace taskscope
