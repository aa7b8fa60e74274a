// CRC-32C (Castagnoli). It is written out here because the wire layer may depend on nothing but libc.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace taskscope::wire {

inline std::uint32_t crc32c_portable(const void* data, std::size_t size) {
    static constexpr auto kTable = [] {
        std::array<std::uint32_t, 256> table{};
        for (std::uint32_t byte = 0; byte < 256; ++byte) {
            std::uint32_t crc = byte;
            for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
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
__attribute__((target("sse4.2"))) inline std::uint32_t crc32c_sse42(const void* data, std::size_t size) {
    const auto* bytes = static_cast<const unsigned char*>(data);
    std::uint64_t wide_crc = ~0U;
    for (; size >= 8; size -= 8, bytes += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, bytes, 8);
        wide_crc = __builtin_ia32_crc32di(wide_crc, eight);
    }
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
