// A codec for floods of records, which are mostly zeros in their high bytes: one bit for each byte, set unless it is
// zero, then the bytes that are not. It halves them, in less time than the kernel would take to write the other half.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#if defined(__x86_64__)
#include <tmmintrin.h>
#endif

namespace taskscope::wire {

constexpr std::size_t zero_mask_bytes(std::size_t raw_bytes) { return (raw_bytes + 7) / 8; }

#if defined(__x86_64__)
inline constexpr std::size_t kPackedBlockBytes = 64;

// Takes whole blocks, and returns the end of what it kept.
__attribute__((target("ssse3,popcnt"))) inline std::byte* pack_zeros_ssse3(std::span<const std::byte> raw,
                                                                           std::byte* masks, std::byte* out) {
    static constexpr auto kGather = [] {
        std::array<std::uint64_t, 256> places{};
        for (unsigned mask = 0; mask < places.size(); ++mask) {
            for (int bit = 7; bit >= 0; --bit) {
                if ((mask >> bit & 1) != 0) places[mask] = places[mask] << 8 | static_cast<unsigned>(bit);
            }
        }
        return places;
    }();
    const auto places_of = [](unsigned mask) {
        return _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kGather[mask]));
    };
    for (std::size_t i = 0; i < raw.size(); i += kPackedBlockBytes) {
        // All loads come first, so that none has to wait for the address of a store.
        __m128i halves[kPackedBlockBytes / 8];
        std::uint64_t mask = 0;
        for (std::size_t half = 0; half < std::size(halves); half += 2) {
            const __m128i both = _mm_loadu_si128(reinterpret_cast<const __m128i*>(raw.data() + i + 8 * half));
            const auto kept =
                static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(both, _mm_setzero_si128())) ^ 0xFFFF);
            mask |= std::uint64_t{kept} << 8 * half;
            halves[half] = _mm_shuffle_epi8(both, places_of(kept & 0xFF));
            halves[half + 1] = _mm_shuffle_epi8(_mm_srli_si128(both, 8), places_of(kept >> 8));
        }
        std::memcpy(masks + i / 8, &mask, sizeof mask);
        for (std::size_t half = 0; half < std::size(halves); ++half) {
            _mm_storel_epi64(reinterpret_cast<__m128i*>(out), halves[half]);
            out += __builtin_popcountll(mask >> 8 * half & 0xFF);
        }
    }
    return out;
}
#endif

// `packed` needs room for the masks and for all of `raw`. Returns how much of it is used.
inline std::size_t pack_zeros(std::span<const std::byte> raw, std::byte* packed) {
    std::byte* out = packed + zero_mask_bytes(raw.size());
    std::size_t done = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("popcnt") != 0 && __builtin_cpu_supports("ssse3") != 0) {
        done = raw.size() / kPackedBlockBytes * kPackedBlockBytes;
        out = pack_zeros_ssse3(raw.first(done), packed, out);
    }
#endif
    for (; done < raw.size(); done += 8) {
        unsigned mask = 0;
        for (std::size_t bit = 0; bit < 8 && done + bit < raw.size(); ++bit) {
            const unsigned kept = (*out = raw[done + bit]) != std::byte{0} ? 1 : 0;
            mask |= kept << bit;
            out += kept;
        }
        packed[done / 8] = static_cast<std::byte>(mask);
    }
    return static_cast<std::size_t>(out - packed);
}

// False if `packed` is not the packed form of that many bytes.
inline bool unpack_zeros(std::span<const std::byte> packed, std::span<std::byte> raw) {
    std::size_t next = zero_mask_bytes(raw.size());
    if (packed.size() < next) return false;
    for (std::size_t done = 0; done < raw.size(); done += 8) {
        const auto mask = static_cast<unsigned>(packed[done / 8]);
        const auto unpack = [&](std::size_t bit, std::byte candidate) {
            const unsigned kept = mask >> bit & 1;
            raw[done + bit] = candidate & static_cast<std::byte>(0U - kept);
            next += kept;
        };
        if (done + 8 <= raw.size() && next + 8 <= packed.size()) {
            for (std::size_t bit = 0; bit < 8; ++bit) unpack(bit, packed[next]);
        } else {
            for (std::size_t bit = 0; bit < 8 && done + bit < raw.size(); ++bit)
                unpack(bit, next < packed.size() ? packed[next] : std::byte{0});
        }
    }
    return next == packed.size();
}

}  // namespace taskscope::wire
