// Appends frames to a trace file. Like all of this folder it needs only libc, since it may run in the user's process.
#pragma once

#include <cstddef>
#include <span>

#include "inproc/wire/frame.hpp"
#include "inproc/wire/pool.hpp"

namespace taskscope::drain {

// Returns `raw` in that codec, valid until the next call; or nothing, to store it as it is.
using Compress = std::span<const std::byte> (*)(std::span<const std::byte> raw, wire::Codec codec);

struct Frame {
    std::uint32_t stream = 0;
    wire::StreamPosition begin{};
    wire::StreamPosition end{};
    std::span<const wire::Word> words;
    wire::Codec codec = wire::Codec::Zstd;
};

// Sees each frame before it is written, and says whether to write it.
struct FrameTap {
    bool (*keep)(void* context, const Frame& frame) = nullptr;
    void* context = nullptr;
};

class FrameWriter {
public:
    FrameWriter() = default;
    FrameWriter(int fd, Compress compress) : compress_(compress) { attach(fd); }

    // Goes on in the same file through this descriptor, which stays the caller's. The first call writes the header.
    void attach(int fd);
    void set_tap(FrameTap tap) { tap_ = tap; }
    // Threads' frames are refused from the first that would take the file past this size.
    void limit_to(std::size_t bytes) { limit_bytes_ = bytes; }

    void write(const Frame& frame);
    // Past the tap.
    void store(const Frame& frame);
    // The frames past this size stay in the file until the next is written.
    void rewind(std::size_t size_bytes);

    std::size_t size_bytes() const { return size_bytes_; }
    bool refused_frames() const { return refused_frames_; }
    // The errno of the first failed write, or 0. A failed frame is taken back, and later ones are still tried.
    int error() const { return error_; }

private:
    void append(std::span<const std::byte> header, std::span<const std::byte> payload);
    void truncate() const;

    int fd_ = -1;
    Compress compress_ = nullptr;
    FrameTap tap_;
    std::size_t size_bytes_ = 0;
    std::size_t limit_bytes_ = ~std::size_t{0};
    bool rewound_ = false;
    bool refused_frames_ = false;
    int error_ = 0;
};

}  // namespace taskscope::drain
