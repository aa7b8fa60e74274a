// The clock that stamps records. Ticks become nanoseconds through the calibration pairs in the trace.
#pragma once

#include <fcntl.h>
#include <unistd.h>
#include <cstring>
#include <ctime>

#include "inproc/wire/record.hpp"

namespace taskscope::wire {

enum class ClockKind : std::uint32_t { Monotonic, CycleCounter };

inline std::uint64_t system_clock_ns(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

inline std::uint64_t monotonic_ns() { return system_clock_ns(CLOCK_MONOTONIC_RAW); }
inline std::uint64_t thread_cpu_ns() { return system_clock_ns(CLOCK_THREAD_CPUTIME_ID); }

#if defined(__x86_64__) || defined(__aarch64__)
inline constexpr bool kHasCycleCounter = true;
#else
inline constexpr bool kHasCycleCounter = false;
#endif

inline Tick cycle_counter() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    Tick value;
    asm volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
#else
    return monotonic_ns();
#endif
}

inline Tick read_clock(ClockKind kind) { return kind == ClockKind::CycleCounter ? cycle_counter() : monotonic_ns(); }

// The kernel runs on the cycle counter only after checking that it is steady and agrees between cores.
inline ClockKind best_clock() {
    char name[32] = {};
    const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (file < 0) return ClockKind::Monotonic;
    const bool known = read(file, name, sizeof name - 1) > 0;
    close(file);
    const bool trusted = known && (std::strcmp(name, "tsc\n") == 0 || std::strcmp(name, "arch_sys_counter\n") == 0);
    return trusted ? ClockKind::CycleCounter : ClockKind::Monotonic;
}

}  // namespace taskscope::wire
