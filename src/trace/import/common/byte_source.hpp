// The stages through which a file's bytes pass before an importer sees them.
#pragma once

#include <memory>
#include <span>
#include <string>

namespace taskscope::import {

class ByteSource {
public:
    ByteSource() = default;
    ByteSource(const ByteSource&) = delete;
    ByteSource& operator=(const ByteSource&) = delete;
    virtual ~ByteSource() = default;

    // Fills some of `room`; returns 0 only at the end. Throws InputError.
    virtual std::size_t read(std::span<char> room) = 0;
    // Whether the end came in the middle of compressed data.
    virtual bool cut_short() const { return false; }
};

// Lets the first bytes be looked at, and then read again.
class Lookahead : public ByteSource {
public:
    Lookahead(std::unique_ptr<ByteSource> source, std::size_t head_bytes);

    std::string_view head() const { return std::string_view(head_).substr(position_); }
    void skip(std::size_t bytes) { position_ += bytes; }
    std::size_t read(std::span<char> room) override;
    bool cut_short() const override { return source_->cut_short(); }

private:
    std::unique_ptr<ByteSource> source_;
    std::string head_;
    std::size_t position_ = 0;
};

enum class Packing : std::uint8_t { Zlib, Zstd };

// `bytes` must outlive it. `place` is for messages.
std::unique_ptr<ByteSource> unpacked(std::string_view bytes, Packing packing, const std::string& place);

// Undoes gzip, zstd and UTF-16, wherever the first bytes announce them. `path` is for messages.
std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source, const std::string& path);

}  // namespace taskscope::import
