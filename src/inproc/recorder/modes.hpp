// What the library does besides appending records. While no mode is set, an event takes the shortest path.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace taskscope::recorder {

namespace mode {
inline constexpr std::uint8_t kUnread = 1;  // the settings
inline constexpr std::uint8_t kOff = 2;
inline constexpr std::uint8_t kLive = 4;
inline constexpr std::uint8_t kTools = 8;
inline constexpr std::uint8_t kFilter = 16;
inline constexpr std::uint8_t kCounters = 32;
}  // namespace mode

extern std::atomic<std::uint8_t> g_modes __attribute__((visibility("hidden")));

inline bool in_mode(std::uint8_t modes) { return (g_modes.load(std::memory_order_relaxed) & modes) != 0; }

#if defined(__x86_64__)
inline constexpr std::size_t kLargestPageBytes = 4096;
#else
inline constexpr std::size_t kLargestPageBytes = 65536;
#endif

// A page that the kernel clears in the child of any fork.
struct alignas(kLargestPageBytes) ThisProcess {
    std::atomic<std::uint8_t> known;
    std::atomic<std::uint8_t> known_and_on;
};

extern ThisProcess g_this_process __attribute__((visibility("hidden")));

inline bool appends_directly() { return g_this_process.known_and_on.load(std::memory_order_relaxed) != 0; }
bool logs_every_call();

// Once, from the environment and from what the program imports.
void read_modes(bool recording);
void start_live_figures();
// Whether profiling was off when this process began, by exec or by fork.
bool began_off();
void reset_modes_after_fork();

}  // namespace taskscope::recorder
