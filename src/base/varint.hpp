// Numbers and texts in as few bytes as they need: seven bits in each, lowest first.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace taskscope {

struct VarintWriter {
    std::string bytes;

    void number(std::uint64_t value) {
        for (; value >= 128; value >>= 7) bytes.push_back(static_cast<char>(value | 128));
        bytes.push_back(static_cast<char>(value));
    }
    void difference(std::int64_t value) {
        number(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
    }
    void text(std::string_view value) {
        number(value.size());
        bytes += value;
    }
};

// Past the end it yields zeros and empty texts.
class VarintReader {
public:
    explicit VarintReader(std::string_view bytes) : rest_(bytes) {}

    bool at_end() const { return rest_.empty(); }
    bool overran() const { return overran_; }

    std::uint64_t number() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; !rest_.empty() && shift < 64; shift += 7) {
            const auto byte = static_cast<unsigned char>(rest_.front());
            rest_.remove_prefix(1);
            value |= std::uint64_t{byte & 127U} << shift;
            if (byte < 128) return value;
        }
        overran_ = true;
        return 0;
    }
    std::int64_t difference() {
        const std::uint64_t value = number();
        return static_cast<std::int64_t>(value >> 1 ^ (0 - (value & 1)));
    }
    std::string_view text() {
        const std::uint64_t size = number();
        overran_ = overran_ || size > rest_.size();
        const std::string_view value = rest_.substr(0, size);
        rest_.remove_prefix(value.size());
        return value;
    }

private:
    std::string_view rest_;
    bool overran_ = false;
};

}  // namespace taskscope
