#include "trace/import/common/byte_source.hpp"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>
#include <cstring>
#include <vector>

#include "base/error.hpp"

namespace taskscope::import {
namespace {

constexpr std::size_t kMagicBytes = 4;

class MemorySource : public ByteSource {
public:
    explicit MemorySource(std::string_view bytes) : rest_(bytes) {}

    std::size_t read(std::span<char> room) override {
        const std::size_t count = rest_.copy(room.data(), room.size());
        rest_.remove_prefix(count);
        return count;
    }

private:
    std::string_view rest_;
};

// The loop that all decoders share. A subclass converts what it can of `pending_`.
class Decoder : public ByteSource {
public:
    Decoder(std::unique_ptr<ByteSource> source, std::string path)
        : path_(std::move(path)), source_(std::move(source)) {}

    std::size_t read(std::span<char> room) final {
        while (true) {
            const std::size_t offered = pending_.size();
            if (const std::size_t produced = convert(room)) return produced;
            if (pending_.size() == offered && !refill()) return 0;
        }
    }

    bool cut_short() const final { return ended_ && (inside_frame_ || source_->cut_short()); }

protected:
    virtual std::size_t convert(std::span<char> room) = 0;

    [[noreturn]] void fail(std::string_view encoding, std::string_view cause) const {
        throw InputError("{}, byte {}: the {} data is damaged ({})", path_, taken_ - pending_.size(), encoding, cause);
    }

    std::string path_;
    std::string_view pending_;
    bool inside_frame_ = false;

private:
    bool refill() {
        const std::size_t kept = pending_.size();
        if (kept > 0) std::memmove(buffer_.data(), pending_.data(), kept);
        const std::size_t added = source_->read(std::span(buffer_).subspan(kept));
        pending_ = {buffer_.data(), kept + added};
        taken_ += added;
        ended_ = added == 0;
        return !ended_;
    }

    std::unique_ptr<ByteSource> source_;
    std::vector<char> buffer_ = std::vector<char>(std::size_t{64} << 10);
    std::size_t taken_ = 0;
    bool ended_ = false;
};

class GzipDecoder : public Decoder {
public:
    GzipDecoder(std::unique_ptr<ByteSource> source, std::string path) : Decoder(std::move(source), std::move(path)) {
        constexpr int kGzipOrZlib = 32;
        if (inflateInit2(&stream_, MAX_WBITS + kGzipOrZlib) != Z_OK) throw std::bad_alloc();
    }
    ~GzipDecoder() override { inflateEnd(&stream_); }

private:
    std::size_t convert(std::span<char> room) override {
        if (!inside_frame_) {
            // Several members may follow each other, and padding may follow the last.
            pending_.remove_prefix(std::min(pending_.size(), pending_.find_first_not_of('\0')));
            if (pending_.empty()) return 0;
            inflateReset(&stream_);
        }
        stream_.next_in = reinterpret_cast<const Bytef*>(pending_.data());
        stream_.avail_in = static_cast<uInt>(pending_.size());
        stream_.next_out = reinterpret_cast<Bytef*>(room.data());
        stream_.avail_out = static_cast<uInt>(room.size());
        const int status = inflate(&stream_, Z_NO_FLUSH);
        pending_.remove_prefix(pending_.size() - stream_.avail_in);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            fail("gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
        inside_frame_ = status != Z_STREAM_END;
        return room.size() - stream_.avail_out;
    }

    z_stream stream_{};
};

class ZstdDecoder : public Decoder {
public:
    ZstdDecoder(std::unique_ptr<ByteSource> source, std::string path) : Decoder(std::move(source), std::move(path)) {
        ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }

private:
    std::size_t convert(std::span<char> room) override {
        if (pending_.empty() && !inside_frame_) return 0;
        ZSTD_inBuffer in{pending_.data(), pending_.size(), 0};
        ZSTD_outBuffer out{room.data(), room.size(), 0};
        const std::size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
        pending_.remove_prefix(in.pos);
        if (const ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
            code == ZSTD_error_frameParameter_windowTooLarge || code == ZSTD_error_memory_allocation) {
            throw InputError(
                "{}: its zstd window exceeds the limit of 2 GiB, or of this process's memory; "
                "pack it without --long",
                path_);
        }
        if (ZSTD_isError(status) != 0) fail("zstd", ZSTD_getErrorName(status));
        inside_frame_ = status != 0;
        return out.pos;
    }

    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

// Windows shells write redirected output so.
class Utf16Decoder : public Decoder {
public:
    using Decoder::Decoder;
    ~Utf16Decoder() override { iconv_close(converter_); }

private:
    std::size_t convert(std::span<char> room) override {
        if (ready_.empty() && !pending_.empty()) {
            converted_.resize(2 * pending_.size());
            char* in = const_cast<char*>(pending_.data());
            char* out = converted_.data();
            std::size_t in_left = pending_.size();
            std::size_t out_left = converted_.size();
            const bool stopped = iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
            pending_.remove_prefix(pending_.size() - in_left);
            if (stopped && errno != EINVAL) fail("UTF-16", errno_text());
            ready_ = {converted_.data(), out};
        }
        const std::size_t count = ready_.copy(room.data(), room.size());
        ready_.remove_prefix(count);
        return count;
    }

    iconv_t converter_ = iconv_open("UTF-8", "UTF-16");
    std::string converted_;
    std::string_view ready_;
};

}  // namespace

Lookahead::Lookahead(std::unique_ptr<ByteSource> source, std::size_t head_bytes) : source_(std::move(source)) {
    constexpr std::size_t kStepBytes = std::size_t{16} << 10;
    for (std::size_t added = 1; added > 0 && head_.size() < head_bytes;) {
        const std::size_t filled = head_.size();
        head_.resize(std::min(head_bytes, filled + kStepBytes));
        added = source_->read(std::span(head_).subspan(filled));
        head_.resize(filled + added);
    }
}

std::size_t Lookahead::read(std::span<char> room) {
    if (position_ == head_.size()) return source_->read(room);
    const std::size_t count = head().copy(room.data(), room.size());
    position_ += count;
    return count;
}

std::unique_ptr<ByteSource> unpacked(std::string_view bytes, Packing packing, const std::string& place) {
    if (packing == Packing::Zstd) return std::make_unique<ZstdDecoder>(std::make_unique<MemorySource>(bytes), place);
    return std::make_unique<GzipDecoder>(std::make_unique<MemorySource>(bytes), place);
}

std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source, const std::string& path) {
    auto raw = std::make_unique<Lookahead>(std::move(source), kMagicBytes);
    const std::string_view magic = raw->head();
    const bool skippable_zstd_frame = magic.ends_with("\x2A\x4D\x18") && (magic.front() & 0xF0) == 0x50;
    if (magic.starts_with("\x1F\x8B")) {
        source = std::make_unique<GzipDecoder>(std::move(raw), path);
    } else if (magic == "\x28\xB5\x2F\xFD" || skippable_zstd_frame) {
        source = std::make_unique<ZstdDecoder>(std::move(raw), path);
    } else {
        source = std::move(raw);
    }
    auto text = std::make_unique<Lookahead>(std::move(source), kMagicBytes);
    if (text->head().starts_with("\xFF\xFE") || text->head().starts_with("\xFE\xFF"))
        return std::make_unique<Utf16Decoder>(std::move(text), path);
    if (text->head().starts_with("\xEF\xBB\xBF")) text->skip(3);
    return text;
}

}  // namespace taskscope::import
