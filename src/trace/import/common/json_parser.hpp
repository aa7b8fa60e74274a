// What the readers of JSON share. RapidJSON holds a whole string in memory, and does not check that it got any.
#pragma once

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "trace/import/common/draft.hpp"

namespace taskscope::import {

struct CheckedAllocator : rapidjson::CrtAllocator {
    void* Realloc(void* block, std::size_t bytes, std::size_t new_bytes) {
        void* moved = CrtAllocator::Realloc(block, bytes, new_bytes);
        if (moved == nullptr && new_bytes > 0) throw std::bad_alloc();
        return moved;
    }
};

using JsonParser = rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, CheckedAllocator>;

// Limits the bytes that are read between two steps of a parser.
class StepLimit {
public:
    void step() { bytes_ = 0; }
    void add(std::size_t bytes) {
        if ((bytes_ += bytes) > kMaxEventBytes) throw LimitExceeded{kMaxEventBytes, "bytes in one event or value"};
    }

private:
    std::size_t bytes_ = 0;
};

// `next` is the character that the parser stopped at.
inline std::string cause_of(rapidjson::ParseErrorCode code, char next) {
    if (code == rapidjson::kParseErrorTermination)
        return fmt::format("brackets nest deeper than the limit of {}", kMaxSyntaxDepth);
    const bool in_string =
        code == rapidjson::kParseErrorStringEscapeInvalid || code == rapidjson::kParseErrorStringInvalidEncoding;
    if (in_string && static_cast<unsigned char>(next) < ' ')
        return fmt::format("this is not JSON: control characters in a string must be escaped, and here is 0x{:02x}",
                           +next);
    std::string cause = rapidjson::GetParseError_En(code);
    cause.front() = static_cast<char>(std::tolower(static_cast<unsigned char>(cause.front())));
    cause.pop_back();
    return "this is not JSON: " + cause;
}

}  // namespace taskscope::import
