// Appends frames to a trace file.
#pragma once

#include <cstddef>
#include <span>

#include "wire/frame.hpp"
#include "wire/pool.hpp"

namespace taskscope::drain {

// Returns the zstd form of `raw`, valid until the next call; or nothing, to store it as it is.
using Compress = std::span<const std::byte> (*)(std::span<const std::byte> raw);

enum class Packing { Compressed, Raw };

class FrameWriter {
public:
    // Writes the file header. The descriptor stays the caller's.
    FrameWriter(int fd, Compress compress);

    void write(std::uint32_t stream, const wire::StreamPosition& begin, const wire::StreamPosition& end,
               std::span<const wire::Word> words, Packing packing = Packing::Compressed);

    // The errno of the first failed write, or 0. A failed frame is taken back, and later ones are still tried.
    int error() const { return error_; }

private:
    void append(std::span<const std::byte> header, std::span<const std::byte> payload);

    int fd_;
    Compress compress_;
    std::size_t size_bytes_ = 0;
    int error_ = 0;
};

}  // namespace taskscope::drain
