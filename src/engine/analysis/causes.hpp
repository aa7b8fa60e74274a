// Every nanosecond of worker time under one cause. docs/analysis.md states the rules.
#pragma once

#include <array>
#include <map>
#include <string_view>

#include "engine/analysis/time_bins.hpp"
#include "engine/graph/phases.hpp"
#include "engine/graph/strand_graph.hpp"

namespace taskscope {

enum class Cause : std::uint8_t {
    Executing,
    Runtime,
    Dependencies,
    Submission,
    Transfer,
    Communication,
    Serial,
    Unknown
};

inline constexpr std::array kCauses{Cause::Executing, Cause::Runtime,       Cause::Dependencies, Cause::Submission,
                                    Cause::Transfer,  Cause::Communication, Cause::Serial,       Cause::Unknown};

std::string_view name_of(Cause cause);
std::string_view meaning_of(Cause cause);

template <typename T>
struct PerCause {
    std::array<T, kCauses.size()> values{};

    T& operator[](Cause cause) { return values[static_cast<std::size_t>(cause)]; }
    const T& operator[](Cause cause) const { return values[static_cast<std::size_t>(cause)]; }
    PerCause& operator+=(const PerCause& other) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
        return *this;
    }
    T sum() const {
        T total{};
        for (const T& value : values) total += value;
        return total;
    }
};

struct WorkerTime {
    ThreadId thread;
    std::uint64_t tasks = 0;
    Ns idle_ns = 0;
    Ns sleeping_ns = 0;
    PerCause<Ns> by_cause;  // idle time is shared out pro rata among the workers that were idle together
};

inline constexpr std::array kIdleCauses{Cause::Runtime,      Cause::Communication, Cause::Submission,
                                        Cause::Dependencies, Cause::Serial,        Cause::Unknown};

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
    std::vector<Interval> starved;  // when some worker was idle for want of a message; united
    PerCause<TimeBins> over_time;   // in workers
    std::map<std::string, BigVector<IdleStretch>> idle_stretches;  // by kind of worker; only if asked for
};

Cause cause_of(StateKind state);

// `graph` may be null.
TimeAccount account_for_time(const Process& process, const Phases& phases, const StrandGraph* graph, std::size_t bins,
                             bool keep_idle_stretches = false);

}  // namespace taskscope
