// Lists of points in time, each point with a small code. One that lies near the one before takes four bytes, and one
// that equals it takes none.
#pragma once

#include <array>

#include "base/slabs.hpp"
#include "base/time.hpp"

namespace taskscope {

class Moments {
public:
    static constexpr std::uint32_t kCodes = 14;
    static constexpr std::uint32_t kMaxRepeats = INT16_MAX;

    explicit Moments(std::size_t lists) : lists_(lists) {}

    void add(std::size_t index, Ns time_ns, std::uint32_t code) {
        List& list = lists_[index];
        if (time_ns == list.last_ns && code == list.last_code) return repeat(list);
        const Ns step_ns = time_ns - list.last_ns;
        const bool near = -kFarNs < step_ns && step_ns < kFarNs;
        if (!near) {
            push(list, kTimeFollows);
            push(list, static_cast<std::uint32_t>(time_ns));
            push(list, static_cast<std::uint32_t>(time_ns >> 32));
        }
        push(list, static_cast<std::uint32_t>(near ? step_ns : 0) << kCodeBits | code);
        list.last_ns = time_ns;
        list.last_code = code;
        list.repeats = nullptr;
    }

    // Calls `visit(time_ns, code, times)` in the order of adding. `times` is at most kMaxRepeats.
    template <typename Visit>
    void for_each(std::size_t index, Visit visit) const {
        const List& list = lists_[index];
        const Chunk* chunk = list.first;
        std::size_t read = 0;
        const auto next = [&] {
            if (read > 0 && read % kChunkWords == 0) chunk = chunk->next;
            return chunk->words[read++ % kChunkWords];
        };
        Ns time_ns = 0;
        for (std::uint32_t code = 0; read < list.size;) {
            const std::uint32_t word = next();
            if (word == kTimeFollows) {
                time_ns = next();
                time_ns |= static_cast<Ns>(std::uint64_t{next()} << 32);
            } else if ((word & kCodeMask) == kRepeats) {
                visit(time_ns, code, word >> kCodeBits);
            } else {
                visit(time_ns += static_cast<std::int32_t>(word) >> kCodeBits, code = word & kCodeMask, 1U);
            }
        }
    }

private:
    static constexpr unsigned kCodeBits = 4;
    static constexpr std::uint32_t kCodeMask = (1U << kCodeBits) - 1;
    static constexpr std::uint32_t kTimeFollows = kCodes;
    static constexpr std::uint32_t kRepeats = kCodes + 1;
    static constexpr Ns kFarNs = Ns{1} << (31 - kCodeBits);
    static constexpr std::size_t kChunkWords = 64;

    struct Chunk {
        std::array<std::uint32_t, kChunkWords> words;
        Chunk* next;
    };
    struct List {
        Chunk* first = nullptr;
        Chunk* last = nullptr;
        std::size_t size = 0;
        Ns last_ns = 0;
        std::uint32_t last_code = kCodes;
        std::uint32_t* repeats = nullptr;  // of the last moment
    };

    std::uint32_t& push(List& list, std::uint32_t word) {
        if (list.size % kChunkWords == 0) {
            auto* const chunk = new (slabs_.take(sizeof(Chunk))) Chunk;
            (list.last != nullptr ? list.last->next : list.first) = chunk;
            list.last = chunk;
        }
        return list.last->words[list.size++ % kChunkWords] = word;
    }
    void repeat(List& list) {
        if (list.repeats == nullptr || *list.repeats >> kCodeBits == kMaxRepeats) list.repeats = &push(list, kRepeats);
        *list.repeats += 1U << kCodeBits;
    }

    std::vector<List> lists_;
    Slabs slabs_;
};

}  // namespace taskscope
