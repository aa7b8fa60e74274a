// CRC-32C (Castagnoli). It is written out here because the wire layer may depend on nothing but libc.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace taskscope::wire {

inline constexpr std::uint32_t kCrc32cPolynomial = 0x82F63B78;

inline std::uint32_t crc32c_portable(const void* data, std::size_t size) {
    static constexpr auto kTable = [] {
        std::array<std::uint32_t, 256> table{};
        for (std::uint32_t byte = 0; byte < 256; ++byte) {
            std::uint32_t crc = byte;
            for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? kCrc32cPolynomial : 0);
            table[byte] = crc;
        }
        return table;
    }();
    const auto* bytes = static_cast<const unsigned char*>(data);
    std::uint32_t crc = ~0U;
    for (std::size_t i = 0; i < size; ++i) crc = (crc >> 8) ^ kTable[(crc ^ bytes[i]) & 0xFF];
    return ~crc;
}

#if defined(__x86_64__)
// The product of two polynomials, modulo the CRC's own. The highest bit stands for 1.
constexpr std::uint32_t crc32c_product(std::uint32_t a, std::uint32_t b) {
    std::uint32_t product = 0;
    for (int bit = 31; bit >= 0; --bit) {
        product ^= b & (0U - (a >> bit & 1));
        b = (b >> 1) ^ (kCrc32cPolynomial & (0U - (b & 1)));
    }
    return product;
}

__attribute__((target("sse4.2"))) inline std::uint32_t crc32c_sse42(const void* data, std::size_t size) {
    const auto* bytes = static_cast<const unsigned char*>(data);
    const auto eight_at = [&](std::size_t offset) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, bytes + offset, 8);
        return eight;
    };
    // The instruction takes three cycles, and one can start in each: so three stretches are summed side by side.
    constexpr std::size_t kStretch = 8192;
    constexpr std::uint32_t kPastStretch = [] {
        std::uint32_t power = 1U << 30;
        for (std::size_t bits = 1; bits < 8 * kStretch; bits *= 2) power = crc32c_product(power, power);
        return power;
    }();
    std::uint64_t wide_crc = ~0U;
    for (; size >= 3 * kStretch; size -= 3 * kStretch, bytes += 3 * kStretch) {
        std::uint64_t second = 0;
        std::uint64_t third = 0;
        for (std::size_t i = 0; i < kStretch; i += 8) {
            wide_crc = __builtin_ia32_crc32di(wide_crc, eight_at(i));
            second = __builtin_ia32_crc32di(second, eight_at(kStretch + i));
            third = __builtin_ia32_crc32di(third, eight_at(2 * kStretch + i));
        }
        for (const std::uint64_t next : {second, third})
            wide_crc = crc32c_product(static_cast<std::uint32_t>(wide_crc), kPastStretch) ^ next;
    }
    for (; size >= 8; size -= 8, bytes += 8) wide_crc = __builtin_ia32_crc32di(wide_crc, eight_at(0));
    auto crc = static_cast<std::uint32_t>(wide_crc);
    for (; size > 0; --size) crc = __builtin_ia32_crc32qi(crc, *bytes++);
    return ~crc;
}
#endif

inline std::uint32_t crc32c(const void* data, std::size_t size) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("sse4.2") != 0) return crc32c_sse42(data, size);
#endif
    return crc32c_portable(data, size);
}

}  // namespace taskscope::wire
