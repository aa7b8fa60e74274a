// Why a worker did what it did, or nothing. A new cause needs a name here, and a row in the table below.
#pragma once

#include <array>
#include <string_view>

#include "trace/model/process.hpp"

namespace taskscope {

enum class Cause : std::uint8_t {
    Executing,
    Runtime,
    Dependencies,
    Submission,
    Transfer,
    Communication,
    Serial,
    Lock,
    Synchronisation,
    Unknown
};

struct CauseRow {
    Cause cause;
    std::string_view name;
    std::string_view colour;
    std::string_view meaning;
};

// In the order of the enumeration.
inline constexpr std::array kCauseTable{
    CauseRow{Cause::Executing, "executing", "#5b8a72", ""},
    CauseRow{Cause::Runtime, "runtime", "#e8837d", "in the runtime, or work ready but not dispatched"},
    CauseRow{Cause::Dependencies, "dependencies", "#8fb4e3", "idle: no work was ready"},
    CauseRow{Cause::Submission, "submission", "#eebd62", "idle: a runnable task was not yet submitted"},
    CauseRow{Cause::Transfer, "transfer", "#b79be0", "waiting for input data"},
    CauseRow{Cause::Communication, "communication", "#6fc9c2", "in MPI, or idle for want of a message"},
    CauseRow{Cause::Serial, "serial", "#aab1ba", "nothing in flight: the main program alone"},
    CauseRow{Cause::Lock, "lock", "#d98cb3", "waiting for a lock that another thread holds"},
    CauseRow{Cause::Synchronisation, "synchronisation", "#c98a4b", "a GPU idle, because the host had waited for it"},
    CauseRow{Cause::Unknown, "unknown", "#6d737b", "the trace does not tell"}};

inline constexpr auto kCauses = [] {
    std::array<Cause, kCauseTable.size()> causes{};
    for (std::size_t i = 0; i < causes.size(); ++i) causes[i] = kCauseTable[i].cause;
    return causes;
}();

constexpr std::string_view name_of(Cause cause) { return kCauseTable[static_cast<std::size_t>(cause)].name; }
constexpr std::string_view colour_of(Cause cause) { return kCauseTable[static_cast<std::size_t>(cause)].colour; }
constexpr std::string_view meaning_of(Cause cause) { return kCauseTable[static_cast<std::size_t>(cause)].meaning; }

// Where the workers are GPUs.
constexpr std::string_view meaning_on_device(Cause cause) {
    switch (cause) {
        case Cause::Runtime: return "idle: a launch was on its way";
        case Cause::Dependencies: return "idle: waiting for another device's stream";
        case Cause::Submission: return "idle: the host had not launched";
        case Cause::Transfer: return "only copying, or idle because a copy held the host";
        case Cause::Communication: return "only in NCCL";
        case Cause::Serial: return "before the first launch, or after the last";
        default: return meaning_of(cause);
    }
}

constexpr Cause cause_of(StateKind state) {
    switch (state) {
        case StateKind::Fetching: return Cause::Transfer;
        case StateKind::Assisting: return Cause::Executing;
        case StateKind::Communicating: return Cause::Communication;
        case StateKind::Joining: return Cause::Serial;
        case StateKind::Locking: return Cause::Lock;
        default: return Cause::Unknown;
    }
}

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

}  // namespace taskscope
