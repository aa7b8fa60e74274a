// The records of parallel loops. Both are untimed extensions.
#pragma once

#include <string_view>

#include "inproc/wire/folds.hpp"

namespace taskscope::wire {

inline constexpr std::uint64_t kUnknownIterations = ~std::uint64_t{0};

// The text of a name whose `function` is a return address, and whose `site` is that of the function around it.
inline constexpr std::string_view kCallerText = "(caller)";

// What the current member did in one loop since its last barrier.
struct __attribute__((packed, aligned(4))) LoopShare {
    static constexpr ExtensionKind kKind = ExtensionKind::LoopShare;

    ExtensionKind kind = kKind;
    Word name = 0;
    Word schedule = 0;
    Word chunk = 0;
    std::uint64_t executions = 0;
    std::uint64_t iterations = 0;  // of all members
    std::uint64_t requests = 0;
    Tick ticks = 0;          // 0: all that no other loop took
    Tick request_ticks = 0;  // estimated from a sample

    void add(const LoopShare& more) {
        const bool known = iterations != kUnknownIterations && more.iterations != kUnknownIterations;
        schedule = more.schedule;
        chunk = more.chunk;
        executions += more.executions;
        iterations = known ? iterations + more.iterations : kUnknownIterations;
        requests += more.requests;
        ticks += more.ticks;
        request_ticks += more.request_ticks;
    }
    bool adds_to(const LoopShare& other) const { return name == other.name && (ticks == 0) == (other.ticks == 0); }
};

// Of the team that the thread has just submitted.
struct __attribute__((packed, aligned(4))) TeamCaller {
    static constexpr ExtensionKind kKind = ExtensionKind::TeamCaller;

    ExtensionKind kind = kKind;
    Word name = 0;
};

}  // namespace taskscope::wire
