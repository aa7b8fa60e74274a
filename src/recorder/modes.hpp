// What the library does besides appending records. While no mode is set, an event takes the shortest path.
#pragma once

#include <atomic>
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

// Once, from the environment and from what the program imports.
void read_modes(bool recording);
void start_live_figures();
// Whether profiling was off when this process began, by exec or by fork.
bool began_off();
void reset_modes_after_fork();

}  // namespace taskscope::recorder
