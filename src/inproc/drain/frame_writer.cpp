#include "inproc/drain/frame_writer.hpp"

#include <sys/uio.h>
#include <cerrno>
#include <utility>

namespace taskscope::drain {

void FrameWriter::attach(int fd) {
    fd_ = fd;
    const wire::FileHeader header;
    if (size_bytes_ == 0) append(std::as_bytes(std::span(&header, 1)), {});
}

void FrameWriter::write(const Frame& frame) {
    if (tap_.keep == nullptr || tap_.keep(tap_.context, frame)) store(frame);
}

void FrameWriter::store(const Frame& frame) {
    if (size_bytes_ == 0) return;
    const auto& [stream, begin, end, words, codec] = frame;
    const std::span<const std::byte> raw = std::as_bytes(words);
    const std::span<const std::byte> packed =
        compress_ != nullptr ? compress_(raw, codec) : std::span<const std::byte>();
    const bool use_packed = !packed.empty() && packed.size() < raw.size();
    const std::span<const std::byte> stored = use_packed ? packed : raw;
    if (wire::is_thread_stream(stream)) {
        refused_frames_ = refused_frames_ || size_bytes_ + sizeof(wire::FrameHeader) + stored.size() > limit_bytes_;
        if (refused_frames_) return;
    }
    wire::FrameHeader header{
        .stream = stream,
        .codec = use_packed ? codec : wire::Codec::Raw,
        .stored_bytes = static_cast<std::uint32_t>(stored.size()),
        .raw_bytes = static_cast<std::uint32_t>(raw.size()),
        .payload_crc = wire::crc32c(stored.data(), stored.size()),
        .offset_words = begin.offset_words,
        .first_tick = begin.tick,
        .last_tick = end.tick,
        .first_task_sequence = begin.task_sequence,
        .task_count = static_cast<std::uint32_t>(end.task_sequence - begin.task_sequence),
    };
    header.header_crc = header.expected_header_crc();
    append(std::as_bytes(std::span(&header, 1)), stored);
}

void FrameWriter::rewind(std::size_t size_bytes) {
    size_bytes_ = size_bytes;
    rewound_ = true;
}

// If this fails, the reader skips what is left of the torn frame.
void FrameWriter::truncate() const { static_cast<void>(ftruncate(fd_, static_cast<off_t>(size_bytes_)) == 0); }

void FrameWriter::append(std::span<const std::byte> header, std::span<const std::byte> payload) {
    if (std::exchange(rewound_, false)) truncate();
    std::size_t offset = size_bytes_;
    while (!header.empty() || !payload.empty()) {
        const iovec parts[] = {{const_cast<std::byte*>(header.data()), header.size()},
                               {const_cast<std::byte*>(payload.data()), payload.size()}};
        const ssize_t written = pwritev(fd_, parts, 2, static_cast<off_t>(offset));
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) {
            if (error_ == 0) error_ = written < 0 ? errno : ENOSPC;
            return truncate();
        }
        const auto count = static_cast<std::size_t>(written);
        const std::size_t of_header = count < header.size() ? count : header.size();
        header = header.subspan(of_header);
        payload = payload.subspan(count - of_header);
        offset += count;
    }
    size_bytes_ = offset;
}

}  // namespace taskscope::drain
