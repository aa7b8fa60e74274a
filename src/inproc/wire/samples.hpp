// The stream of samples, which the launcher takes from outside the process. docs/format.md gives its layout.
#pragma once

#include "inproc/wire/record.hpp"

namespace taskscope::wire {

// Its frames count in nanoseconds of CLOCK_MONOTONIC_RAW, and its entries in microseconds.
inline constexpr std::uint32_t kSampleStream = 0xFFFFFFFE;
inline constexpr std::int64_t kSampleResolutionNs = 1000;

// All but Faults are amounts of time.
enum class SampleKind : std::uint8_t {
    User,
    System,
    Faults,
    Blocked,
    PreemptedByProgram,
    PreemptedByUs,
    PreemptedByOthers,
    Preempted  // by whom is not known
};
inline constexpr std::size_t kSampleKinds = 8;

constexpr bool is_off_core(SampleKind kind) { return kind >= SampleKind::Blocked; }
constexpr bool has_site(SampleKind kind) { return kind == SampleKind::User || kind == SampleKind::Faults; }

// An entry starts with its kind, or one of the first two here, plus the flags.
namespace sample_entry {
inline constexpr unsigned kLife = 14;
inline constexpr unsigned kLoss = 15;
inline constexpr unsigned kKindMask = 15;
inline constexpr unsigned kHasLength = 16;
inline constexpr unsigned kHasAmount = 32;  // otherwise it is the length, or else that of the kind's last entry
inline constexpr unsigned kHasThread = 64;  // otherwise it is that of the last entry
}  // namespace sample_entry

enum class SamplingMethod : std::uint8_t { None, Events, Polling };

}  // namespace taskscope::wire
