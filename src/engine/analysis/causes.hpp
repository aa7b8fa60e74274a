// Every nanosecond of worker time under one cause. docs/analysis.md states the rules.
#pragma once

#include <array>
#include <map>
#include <string_view>

#include "engine/analysis/cause.hpp"
#include "engine/analysis/device_time.hpp"
#include "engine/analysis/time_bins.hpp"
#include "engine/graph/strand_graph.hpp"
#include "trace/model/phases.hpp"

namespace taskscope {

struct WorkerTime {
    ThreadId thread;
    std::uint64_t tasks = 0;
    Ns idle_ns = 0;
    Ns sleeping_ns = 0;
    Ns useful_ns = 0;       // in the program's code, inside tasks or not
    PerCause<Ns> by_cause;  // idle time is shared out pro rata among the workers that were idle together
};

inline constexpr std::array kIdleCauses{Cause::Runtime,      Cause::Communication,  Cause::Submission,
                                        Cause::Dependencies, Cause::Serial,         Cause::Unknown,
                                        Cause::Transfer,     Cause::Synchronisation};

// How many idle workers each of those causes explains.
struct IdleStretch {
    Interval interval;
    std::array<std::uint16_t, kIdleCauses.size()> workers{};
};

struct TimeAccount {
    bool idle_explained = false;  // otherwise all idle time is Unknown
    PerCause<Ns> total;
    Ns runtime_calls_ns =
        0;  // the part of Runtime that was seen on workers; the rest is ready tasks not yet dispatched
    std::vector<WorkerTime> workers;
    std::vector<DeviceTime> devices;  // `total` has each once, and not its streams
    std::vector<Interval> starved;    // when some worker was idle for want of a message; united
    PerCause<TimeBins> over_time;     // in workers
    std::map<std::string, BigVector<IdleStretch>> idle_stretches;  // by `pool_of`; only if asked for
};

// Workers whose idle time is explained together.
inline std::string pool_of(const Worker& worker) {
    return worker.device ? worker.kind + " " + std::to_string(*worker.device) : worker.kind;
}

// `graph` may be null.
TimeAccount account_for_time(const Process& process, const Phases& phases, const StrandGraph* graph, std::size_t bins,
                             bool keep_idle_stretches = false);

}  // namespace taskscope
