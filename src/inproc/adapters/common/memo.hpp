// Remembers a number for each of a few thousand keys, with no lock. What no longer fits is not worked out at all.
#pragma once

#include <atomic>
#include <cstdint>

namespace taskscope::adapters {

class Memo {
public:
    // `key` is not 0. The result is 0 if there is no room.
    template <typename WorkOut>
    std::uint32_t of(std::uintptr_t key, WorkOut work_out) {
        constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
        const std::uint64_t first = key * kGoldenRatio >> (64 - kBits);
        for (std::uint64_t step = 0; step < kMostSteps; ++step) {
            Slot& slot = slots_[(first + step) % (1U << kBits)];
            std::uintptr_t held = slot.key.load(std::memory_order_relaxed);
            if (held == 0 && slot.key.compare_exchange_strong(held, key)) held = key;
            if (held != key) continue;
            std::uint64_t value = slot.value.load(std::memory_order_acquire);
            if (value == 0) slot.value.store(value = kKnown | work_out(), std::memory_order_release);
            return static_cast<std::uint32_t>(value);
        }
        return 0;
    }

private:
    static constexpr unsigned kBits = 12;
    static constexpr unsigned kMostSteps = 16;
    static constexpr std::uint64_t kKnown = std::uint64_t{1} << 32;

    struct Slot {
        std::atomic<std::uintptr_t> key;
        std::atomic<std::uint64_t> value;
    };

    Slot slots_[1U << kBits];
};

}  // namespace taskscope::adapters
