// The records of locks. Each is a timed extension, written when what it tells of ends.
#pragma once

#include "inproc/wire/folds.hpp"

namespace taskscope::wire {

struct __attribute__((packed, aligned(4))) LockWait {
    static constexpr ExtensionKind kKind = ExtensionKind::LockWait;

    ExtensionKind kind = kKind;
    std::uint64_t lock = 0;
    Word name = 0;
    Tick ticks = 0;
};

struct __attribute__((packed, aligned(4))) LockHandOver {
    static constexpr ExtensionKind kKind = ExtensionKind::LockHandOver;

    ExtensionKind kind = kKind;
    std::uint64_t lock = 0;
};

struct __attribute__((packed, aligned(4))) LockHeld {
    static constexpr ExtensionKind kKind = ExtensionKind::LockHeld;

    ExtensionKind kind = kKind;
    std::uint64_t lock = 0;
    Word name = 0;
    Tick ticks = 0;
    Word holds = 1;  // that this sample stands for
};

}  // namespace taskscope::wire
