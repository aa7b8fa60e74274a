#include "trace/import/native/frame_file.hpp"

#include <fcntl.h>
#include <zstd.h>
#include <algorithm>

#include "base/error.hpp"
#include "inproc/wire/zero_packing.hpp"

namespace taskscope::native {
namespace {

bool is_sound(const wire::FrameHeader& header) {
    return header.magic == wire::kFrameMagic && header.header_crc == header.expected_header_crc() &&
           header.raw_bytes <= wire::kMaxFrameBytes && header.stored_bytes <= header.raw_bytes &&
           header.raw_bytes % sizeof(wire::Word) == 0 && header.task_count <= header.raw_bytes / sizeof(wire::Word);
}

}  // namespace

FrameFile::FrameFile(const std::string& path, std::size_t from)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!file_) throw InputError("cannot read {}: {}", path, errno_text());
    size_bytes_ = file_.size_bytes();
    check_header(path);
    for (std::size_t offset = std::max(from, sizeof(wire::FileHeader)); offset < size_bytes_;) {
        Frame frame{{}, offset + sizeof(wire::FrameHeader)};
        const bool whole_header = file_.read_at(offset, &frame.header, sizeof frame.header) == sizeof frame.header;
        const bool sound = whole_header && is_sound(frame.header);
        if (sound && frame.header.stored_bytes <= size_bytes_ - frame.payload_offset) {
            streams_[frame.header.stream].push_back(frame);
            offset = frame.payload_offset + frame.header.stored_bytes;
            continue;
        }
        const std::string_view cause =
            sound || !whole_header ? "is cut short in the frame" : "has a damaged frame header";
        if (damage_.empty()) damage_ = fmt::format("{} {} at byte {}", path, cause, offset);
        offset = next_magic(offset + 1);
    }
    for (auto& [stream, frames] : streams_) {
        std::stable_sort(frames.begin(), frames.end(),
                         [](const Frame& a, const Frame& b) { return a.header.offset_words < b.header.offset_words; });
    }
}

void FrameFile::check_header(const std::string& path) const {
    wire::FileHeader header{0, 0, 0};
    const std::size_t size = file_.read_at(0, &header, sizeof header);
    if (size_bytes_ == 0) throw InputError("{} is empty", path);
    if (header.magic != wire::kFileMagic)
        throw InputError("{} is not a taskscope trace: its first 8 bytes are not a trace's signature", path);
    if (size < sizeof header) throw InputError("{} is cut short at byte {}, inside its header", path, size);
    if (header.version != wire::kFormatVersion) {
        throw InputError(
            "{} has format version {} (byte 8), and this taskscope reads version {}; use a newer taskscope", path,
            header.version, wire::kFormatVersion);
    }
}

std::size_t FrameFile::next_magic(std::size_t from) const {
    const std::string_view magic(reinterpret_cast<const char*>(&wire::kFrameMagic), sizeof wire::kFrameMagic);
    char block[4096];
    for (; from + magic.size() <= size_bytes_; from += sizeof block - magic.size() + 1) {
        const std::size_t found = std::string_view(block, file_.read_at(from, block, sizeof block)).find(magic);
        if (found != std::string_view::npos) return from + found;
    }
    return size_bytes_;
}

FrameDecoder::FrameDecoder(const FrameFile& file) : file_(file), context_(nullptr, ZSTD_freeDCtx) {}

std::span<const wire::Word> FrameDecoder::read(const Frame& frame) {
    const wire::FrameHeader& header = frame.header;
    const std::size_t words = header.raw_bytes / sizeof(wire::Word);
    if (stored_.size() < words) stored_.resize(words);
    if (file_.descriptor().read_at(frame.payload_offset, stored_.data(), header.stored_bytes) != header.stored_bytes ||
        wire::crc32c(stored_.data(), header.stored_bytes) != header.payload_crc) {
        return {};
    }
    if (header.codec == wire::Codec::Raw && header.stored_bytes == header.raw_bytes) return {stored_.data(), words};
    if (raw_.size() < words) raw_.resize(words);
    if (header.codec == wire::Codec::ZerosPacked) {
        const std::span<wire::Word> raw(raw_.data(), words);
        const auto packed = std::as_bytes(std::span(stored_)).first(header.stored_bytes);
        return wire::unpack_zeros(packed, std::as_writable_bytes(raw)) ? raw : raw.first(0);
    }
    if (header.codec != wire::Codec::Zstd) return {};
    if (!context_) context_.reset(ZSTD_createDCtx());
    const std::size_t size =
        ZSTD_decompressDCtx(context_.get(), raw_.data(), header.raw_bytes, stored_.data(), header.stored_bytes);
    return {raw_.data(), size == header.raw_bytes ? words : 0};
}

void FrameBatch::unpack(std::span<const Frame> frames, FrameDecoder& decoder) {
    constexpr std::size_t kEnoughWords = 192 << 10;
    words_.clear();
    starts_.resize(1);
    for (const Frame& frame : frames) {
        const std::span<const wire::Word> words = decoder.read(frame);
        words_.resize(words_.size() + words.size());
        std::ranges::copy(words, words_.data() + starts_.back());
        starts_.push_back(words_.size());
        if (words_.size() >= kEnoughWords) return;
    }
}

}  // namespace taskscope::native
