// The frames of one trace file, by stream. Every whole frame is kept, whatever happened to the others.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/column.hpp"
#include "base/file.hpp"
#include "inproc/wire/frame.hpp"

struct ZSTD_DCtx_s;

namespace taskscope::native {

struct Frame {
    wire::FrameHeader header;
    std::size_t payload_offset = 0;
};

class FrameFile {
public:
    // Throws InputError if it is no trace file, or one of a later format. `from` is where a frame starts, or 0.
    explicit FrameFile(const std::string& path, std::size_t from = 0);

    // Each stream's frames are in the stream's order.
    const std::map<std::uint32_t, std::vector<Frame>>& streams() const { return streams_; }
    // What is wrong with the file's framing, with the place; empty if nothing is.
    const std::string& damage() const { return damage_; }
    const FileDescriptor& descriptor() const { return file_; }

private:
    void check_header(const std::string& path) const;
    std::size_t next_magic(std::size_t from) const;

    FileDescriptor file_;
    std::size_t size_bytes_ = 0;
    std::map<std::uint32_t, std::vector<Frame>> streams_;
    std::string damage_;
};

// One per thread that reads.
class FrameDecoder {
public:
    explicit FrameDecoder(const FrameFile& file);

    // The frame's words, valid until the next call; empty if they fail their checksum.
    std::span<const wire::Word> read(const Frame& frame);

private:
    const FrameFile& file_;
    std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
    std::vector<wire::Word> stored_;
    std::vector<wire::Word> raw_;
};

// Frames in a row, unpacked.
class FrameBatch {
public:
    // The first of `frames`, and more until they are worth the start of a thread.
    void unpack(std::span<const Frame> frames, FrameDecoder& decoder);

    std::size_t size() const { return starts_.size() - 1; }
    // Empty for one that fails its checksum.
    std::span<const wire::Word> operator[](std::size_t i) const {
        return {words_.data() + starts_[i], words_.data() + starts_[i + 1]};
    }

private:
    BigVector<wire::Word> words_;
    std::vector<std::size_t> starts_{0};
};

}  // namespace taskscope::native
