#include "trace/import/parsec/profile_file.hpp"

#include <cstring>

#include "base/error.hpp"
#include "trace/import/common/limits.hpp"

namespace taskscope::import::parsec {
namespace {

constexpr std::string_view kMagic = "#PARSEC BINARY PROFILE ";
constexpr std::size_t kMagicOffset = 8;
constexpr std::size_t kHeaderBytes = 224;
constexpr std::int64_t kByteOrderMark = 0x0123456789ABCDEF;
constexpr std::int32_t kMaxBlockBytes = 1 << 28;
constexpr std::size_t kBlockHeaderBytes = 25;
// The structures end in a one-byte array, and padding.
constexpr std::size_t kRecordSlackBytes = 3;

enum BlockType : char { kEvents = 1, kKeywords = 2, kStreams = 3, kInfos = 4 };

template <typename Number>
Number number_at(std::string_view bytes, std::size_t offset) {
    Number value{};
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

std::string text_at(std::string_view bytes, std::size_t offset, std::size_t room) {
    const std::string_view text = bytes.substr(offset, room);
    return std::string(text.substr(0, text.find('\0')));
}

}  // namespace

// The records of a chain of blocks. Throws InputError at the first thing that is out of bounds.
class ProfileFile::Chain {
public:
    Chain(ProfileFile& file, std::int64_t first_block, BlockType type) : file_(file), next_(first_block), type_(type) {}

    // False at the end of the chain.
    bool next_record() {
        while (records_left_ <= 0) {
            if (next_ < 0) return false;
            load_next_block();
        }
        --records_left_;
        return true;
    }

    void expect_record() {
        if (!next_record()) fail("a table ends before the count in the file's header");
    }

    void load_next_block() {
        const auto offset = static_cast<std::size_t>(next_);
        const std::size_t index = offset / file_.block_bytes_;
        if (next_ < 0) fail("a chain of blocks ends too early");
        if (index >= file_.block_used_.size())
            fail(fmt::format("the file is cut off before the block at byte {}", offset));
        offset_ = offset;
        position_ = 0;
        if (file_.block_used_[index]) fail("this block is referred to twice");
        file_.block_used_[index] = true;
        block_.resize(file_.block_bytes_);
        block_.resize(file_.file_.read_at(offset, block_.data(), block_.size()));
        file_.progress_.add(block_.size());
        const std::string_view header = take(kBlockHeaderBytes);
        if (header[24] != type_) fail("this block is not of the kind that refers to it");
        next_ = number_at<std::int64_t>(header, 8);
        records_left_ = number_at<std::int64_t>(header, 16);
    }

    std::string_view take(std::size_t bytes) {
        if (bytes > room())
            fail(block_.size() < file_.block_bytes_ ? "the file is cut off"
                                                    : "a record runs past the end of its block");
        return std::string_view(block_).substr(std::exchange(position_, position_ + bytes), bytes);
    }

    std::size_t take_length() {
        const auto length = number_at<std::int32_t>(take(4), 0);
        if (length < 0) fail("a length is negative");
        return static_cast<std::size_t>(length);
    }

    void skip_slack() { take(std::min(room(), kRecordSlackBytes)); }
    std::size_t room() const { return block_.size() - position_; }
    std::size_t offset() const { return offset_ + position_; }
    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError("{}: {}", file_.place_of(offset()), cause);
    }

private:
    ProfileFile& file_;
    std::int64_t next_;
    BlockType type_;
    std::string block_;
    std::size_t offset_ = 0;
    std::size_t position_ = 0;
    std::int64_t records_left_ = 0;
};

bool is_profile(std::string_view head) {
    return head.size() > kMagicOffset && head.substr(kMagicOffset).starts_with(kMagic);
}

ProfileFile::ProfileFile(InputFile& file)
    : path_(file.path()), file_(file.seekable()), progress_("reading " + path_, file_.size_bytes()) {
    std::string header(kHeaderBytes, '\0');
    if (const std::size_t size = file_.read_at(0, header.data(), header.size()); size < kHeaderBytes)
        throw InputError("{}: the file is cut off inside its header", place_of(size));
    if (number_at<std::int64_t>(header, 40) != kByteOrderMark)
        throw InputError("{}: the file comes from a machine with another byte order or word size", place_of(40));
    const auto block_bytes = number_at<std::int32_t>(header, 48);
    if (block_bytes < static_cast<std::int32_t>(kHeaderBytes) || block_bytes > kMaxBlockBytes)
        throw InputError("{}: {} is no size for a block", place_of(48), block_bytes);
    block_bytes_ = std::min(static_cast<std::size_t>(block_bytes), file_.size_bytes() + 1);
    block_used_.resize((file_.size_bytes() + block_bytes_ - 1) / block_bytes_);
    program = text_at(header, 52, 128);
    rank = number_at<std::int32_t>(header, 208);
    if (rank < 0 || rank >= std::int64_t{kMaxProcesses})
        throw InputError("{}: the rank {} is outside the limit of 100,000 processes", place_of(208), rank);
    read_keywords(number_at<std::int64_t>(header, 184), number_at<std::int32_t>(header, 180));
    read_streams(number_at<std::int64_t>(header, 216), number_at<std::int32_t>(header, 212));
    read_infos(number_at<std::int64_t>(header, 200), number_at<std::int32_t>(header, 192));
}

std::string ProfileFile::place_of(std::size_t offset) const { return fmt::format("{}, byte {}", path_, offset); }

void ProfileFile::read_keywords(std::int64_t offset, std::int32_t count) {
    for (Chain chain(*this, offset, kKeywords); count > 0; --count) {
        chain.expect_record();
        const std::string_view names = chain.take(192);
        Keyword keyword{text_at(names, 0, 64), text_at(names, 64, 128)};
        const std::size_t convertor_bytes = chain.take_length();
        keyword.payload_bytes = chain.take_length();
        keyword.convertor = chain.take(convertor_bytes);
        chain.skip_slack();
        keywords.push_back(std::move(keyword));
    }
}

void ProfileFile::read_streams(std::int64_t offset, std::int32_t count) {
    for (Chain chain(*this, offset, kStreams); count > 0; --count) {
        chain.expect_record();
        const std::string_view fixed = chain.take(152);
        streams.push_back(
            {text_at(fixed, 16, 128), number_at<std::uint64_t>(fixed, 8), number_at<std::int64_t>(fixed, 144)});
        for (std::size_t left = chain.take_length(); left > 0; --left) {
            const std::size_t key_bytes = chain.take_length();
            chain.take(key_bytes + chain.take_length());
            chain.skip_slack();
        }
    }
}

void ProfileFile::read_infos(std::int64_t offset, std::int32_t count) {
    for (Chain chain(*this, offset, kInfos); count > 0 && chain.next_record(); --count) {
        const std::size_t key_bytes = chain.take_length();
        const std::size_t value_bytes = chain.take_length();
        auto& [key, value] = infos.emplace_back(chain.take(key_bytes), "");
        value = chain.take(std::min(value_bytes, chain.room() - std::min(chain.room(), kRecordSlackBytes)));
        chain.skip_slack();
        // A long value goes on in the next blocks, without a header of its own.
        while (value.size() < value_bytes) {
            chain.load_next_block();
            value += chain.take(std::min(value_bytes - value.size(), chain.room()));
        }
    }
}

std::string ProfileFile::read_events(const Stream& stream, const std::function<void(const ProfileEvent&)>& visit) {
    constexpr std::uint16_t kHasPayload = 1;
    constexpr std::uint16_t kCounter = 4;
    Chain chain(*this, stream.first_block, kEvents);
    for (std::uint64_t left = stream.event_count; left > 0; --left) {
        ProfileEvent event;
        try {
            if (!chain.next_record()) chain.fail("a thread has fewer events than it states");
            event.offset = chain.offset();
            const std::string_view fixed = chain.take(24);
            const auto key = number_at<std::uint16_t>(fixed, 0);
            const auto flags = number_at<std::uint16_t>(fixed, 2);
            event.keyword = key >> 1;
            if (event.keyword >= keywords.size()) chain.fail("an event's key is not in the dictionary");
            event.ends = (key & 1) != 0;
            event.is_counter = (flags & kCounter) != 0;
            event.taskpool = number_at<std::uint32_t>(fixed, 4);
            event.id = number_at<std::uint64_t>(fixed, 8);
            event.timestamp = number_at<std::uint64_t>(fixed, 16);
            if ((flags & kHasPayload) != 0) event.payload = chain.take(keywords[event.keyword].payload_bytes);
        } catch (const InputError& damage) {
            return damage.what();
        }
        visit(event);
    }
    return {};
}

}  // namespace taskscope::import::parsec
