// Builds one untimed record, field by field, in a buffer that the caller owns and has made large enough.
#pragma once

#include <cstring>
#include <span>

#include "inproc/wire/record.hpp"

namespace taskscope::wire {

constexpr std::size_t text_words(std::size_t bytes) { return 1 + (bytes + 3) / 4; }

class RecordWriter {
public:
    RecordWriter(Word* buffer, RecordType type, Word argument)
        : begin_(buffer), end_(buffer + 1), counted_(payload_field(type) == kCountedPayload) {
        *begin_ = header_word(type, argument);
        if (counted_) *end_++ = 0;
    }

    RecordWriter& word(Word value) {
        *end_++ = value;
        if (counted_) ++begin_[1];
        return *this;
    }

    RecordWriter& wide(std::uint64_t value) { return word(low_word(value)).word(high_word(value)); }

    RecordWriter& text(const char* bytes, std::size_t size) {
        word(static_cast<Word>(size));
        for (std::size_t done = 0; done < size; done += 4) {
            Word packed = 0;
            std::memcpy(&packed, bytes + done, size - done < 4 ? size - done : 4);
            word(packed);
        }
        return *this;
    }

    std::span<const Word> words() const { return {begin_, end_}; }

private:
    Word* begin_;
    Word* end_;
    bool counted_;
};

}  // namespace taskscope::wire
