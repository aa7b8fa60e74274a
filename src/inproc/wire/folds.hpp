// The records that stand for many: short library calls, which the recorder counts, and short parallel regions, which
// the launcher sums. docs/format.md says what they mean.
#pragma once

#include <array>
#include <cstring>
#include <optional>

#include "inproc/wire/record_cursor.hpp"

namespace taskscope::wire {

// In place of the flops of a call whose work depends on its data.
inline constexpr std::uint64_t kUnknownFlops = ~std::uint64_t{0};

// Payloads lie on a word's boundary, and the recorder adds to this one where it lies.
struct __attribute__((packed, aligned(4), may_alias)) FoldedCalls {
    static constexpr ExtensionKind kKind = ExtensionKind::FoldedCalls;

    ExtensionKind kind = kKind;
    Word name = 0;
    std::uint64_t count = 0;
    std::uint64_t flops = 0;
    std::uint64_t bytes = 0;
    double ticks = 0;    // estimated from a sample
    Word sizes[3] = {};  // of the largest

    void add_flops(std::uint64_t more) {
        flops = flops == kUnknownFlops || more == kUnknownFlops ? kUnknownFlops : flops + more;
    }
};

// Opens a stretch of a thread's records that lays out totals in place of what happened.
struct __attribute__((packed, aligned(4))) Fold {
    static constexpr ExtensionKind kKind = ExtensionKind::Fold;

    ExtensionKind kind = kKind;
    std::uint64_t end_tick = 0;
    Word timed_records = 0;  // that the stretch replaces
};

// The team that the thread has just submitted stands for so many executions.
struct __attribute__((packed, aligned(4))) FoldedTeam {
    static constexpr ExtensionKind kKind = ExtensionKind::FoldedTeam;

    ExtensionKind kind = kKind;
    Word executions = 0;
};

template <typename Payload>
std::optional<Payload> extension(const Record& record) {
    if (!record.is(Payload::kKind) || record.payload.size_bytes() < sizeof(Payload)) return std::nullopt;
    Payload payload;
    std::memcpy(static_cast<void*>(&payload), record.payload.data(), sizeof payload);
    return payload;
}

template <typename Payload>
std::array<Word, sizeof(Payload) / sizeof(Word)> words_of(const Payload& payload) {
    std::array<Word, sizeof(Payload) / sizeof(Word)> words{};
    std::memcpy(words.data(), &payload, sizeof payload);
    return words;
}

}  // namespace taskscope::wire
