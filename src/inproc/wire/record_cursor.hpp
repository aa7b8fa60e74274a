// Walks over records that may be damaged: it never reads outside the words that it was given.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "inproc/wire/record.hpp"

namespace taskscope::wire {

struct Record {
    RecordType type{};
    Word argument = 0;
    std::span<const Word> payload;

    bool is(ExtensionKind kind) const {
        return (type == RecordType::Extension || type == RecordType::TimedExtension) && !payload.empty() &&
               payload[0] == static_cast<Word>(kind);
    }
    std::uint64_t wide(std::size_t index) const { return payload[index] | std::uint64_t{payload[index + 1]} << 32; }
};

class RecordCursor {
public:
    RecordCursor(std::span<const Word> words, Tick first_tick)
        : next_(words.data()), end_(words.data() + words.size()), tick_(first_tick) {}

    // False at the end, and at a record that runs past the end.
    bool next(Record& record) {
        if (next_ == end_) return false;
        const Word* payload = next_ + 1;
        record.type = static_cast<RecordType>(*next_ & 0xFF);
        record.argument = *next_ >> 8;
        std::size_t count = payload_field(record.type);
        if (count == kCountedPayload) {
            if (payload == end_) return false;
            count = *payload++;
        }
        if (count > static_cast<std::size_t>(end_ - payload)) return false;
        record.payload = {payload, count};
        next_ = payload + count;
        if (is_timed(record.type)) tick_ += record.argument;
        if (record.type == RecordType::Clock) tick_ = record.wide(0);
        return true;
    }

    Tick tick() const { return tick_; }
    std::size_t words_left() const { return static_cast<std::size_t>(end_ - next_); }

private:
    const Word* next_;
    const Word* end_;
    Tick tick_;
};

// Reads the fields of a counted payload in order. Past the end it yields zeros and empty texts.
class FieldReader {
public:
    explicit FieldReader(std::span<const Word> payload) : rest_(payload) {}

    Word word() {
        if (rest_.empty()) return 0;
        const Word value = rest_.front();
        rest_ = rest_.subspan(1);
        return value;
    }

    std::uint64_t wide() {
        const std::uint64_t low = word();
        return low | std::uint64_t{word()} << 32;
    }

    std::string_view text() {
        const std::size_t stated = word();
        const std::string_view value(reinterpret_cast<const char*>(rest_.data()), std::min(stated, rest_.size_bytes()));
        rest_ = rest_.subspan((value.size() + 3) / 4);
        return value;
    }

    std::span<const Word> rest() const { return rest_; }

private:
    std::span<const Word> rest_;
};

}  // namespace taskscope::wire
