// What a foreign trace may not exceed. docs/import.md states the same figures.
#pragma once

#include <cstddef>

#include "base/time.hpp"

namespace taskscope::import {

inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;   // also one word of DOT
inline constexpr std::size_t kMaxEventBytes = std::size_t{64} << 20;  // of JSON or Perfetto
inline constexpr std::size_t kMaxSyntaxDepth = 256;                   // brackets in JSON and DOT
inline constexpr std::size_t kMaxNesting = 10'000;                    // intervals open on one thread
inline constexpr std::size_t kMaxProcesses = 100'000;
inline constexpr std::size_t kMaxThreads = 1'000'000;  // also Paje's containers
inline constexpr std::size_t kMaxNames = 10'000'000;
inline constexpr std::size_t kMaxTasks = 400'000'000;

// Differences of times, and sums of lengths, then fit in 64 bits.
inline constexpr Ns kMaxTimeNs = 4'000'000'000'000'000'000;
inline constexpr Ns kMaxSpanNs = 1'000'000'000'000'000'000;

}  // namespace taskscope::import
