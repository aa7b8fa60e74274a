// The trace file: a header, then frames until the file ends. Each frame decodes on its own.
#pragma once

#include <bit>

#include "inproc/wire/crc32c.hpp"
#include "inproc/wire/record.hpp"

namespace taskscope::wire {

static_assert(std::endian::native == std::endian::little, "the format is little-endian and is read in place");

inline constexpr const char* kTraceFileExtension = ".tks";
inline constexpr std::uint64_t kFileMagic = 0x0a504f43534b5489;  // "\x89TKSCOP\n"
inline constexpr std::uint32_t kFormatVersion = 1;
inline constexpr std::uint32_t kFrameMagic = 0x4d415246;  // "FRAM"
inline constexpr std::size_t kMaxFrameBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxFrameWords = kMaxFrameBytes / sizeof(Word);

struct FileHeader {
    std::uint64_t magic = kFileMagic;
    std::uint32_t version = kFormatVersion;
    std::uint32_t reserved = 0;
};
static_assert(sizeof(FileHeader) == 16);

enum class Codec : std::uint32_t { Raw, Zstd, ZerosPacked };

struct FrameHeader {
    std::uint32_t magic = kFrameMagic;
    std::uint32_t stream = 0;
    Codec codec = Codec::Raw;
    std::uint32_t stored_bytes = 0;
    std::uint32_t raw_bytes = 0;
    std::uint32_t payload_crc = 0;  // of the stored bytes
    std::uint64_t offset_words = 0;
    Tick first_tick = 0;
    Tick last_tick = 0;
    std::uint64_t first_task_sequence = 0;
    std::uint32_t task_count = 0;
    std::uint32_t header_crc = 0;

    std::uint32_t expected_header_crc() const { return crc32c(this, offsetof(FrameHeader, header_crc)); }
};
static_assert(sizeof(FrameHeader) == 64);

}  // namespace taskscope::wire
