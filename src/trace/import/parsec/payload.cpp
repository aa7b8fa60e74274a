#include "trace/import/parsec/payload.hpp"

#include <cstring>

#include "trace/import/common/draft.hpp"
#include "trace/import/common/words.hpp"

namespace taskscope::import::parsec {
namespace {

struct CType {
    std::string_view name;
    FieldType type;
    std::size_t bytes;
};

using enum FieldType;

constexpr CType kTypes[] = {{"int8_t", Signed, 1},     {"int16_t", Signed, 2},    {"int32_t", Signed, 4},
                            {"int64_t", Signed, 8},    {"uint8_t", Unsigned, 1},  {"uint16_t", Unsigned, 2},
                            {"uint32_t", Unsigned, 4}, {"uint64_t", Unsigned, 8}, {"int", Signed, 4},
                            {"long", Signed, 8},       {"size_t", Unsigned, 8},   {"float", Real, 4},
                            {"double", Real, 8},       {"char", Text, 1}};

}  // namespace

PayloadLayout::PayloadLayout(const Keyword& keyword) {
    if (place_fields(keyword.convertor, true) > keyword.payload_bytes) place_fields(keyword.convertor, false);
    while (!slots_.empty() && slots_.back().offset + slots_.back().bytes > keyword.payload_bytes) {
        slots_.pop_back();
        names_.pop_back();
    }
}

std::size_t PayloadLayout::place_fields(std::string_view convertor, bool aligned) {
    names_.clear();
    slots_.clear();
    std::size_t offset = 0;
    while (!convertor.empty()) {
        std::string_view field = take_until(convertor, ';');
        const std::string_view name = trimmed(take_until(field, '{'));
        std::string_view length = take_until(field, '}');
        const std::string_view type_name = trimmed(take_until(length, '['));
        const auto* type =
            std::find_if(std::begin(kTypes), std::end(kTypes), [&](const CType& t) { return t.name == type_name; });
        const auto count = length.empty() ? 1 : parse_number<std::uint16_t>(take_until(length, ']'));
        if (type == std::end(kTypes) || !count) break;
        if (aligned) offset = (offset + type->bytes - 1) / type->bytes * type->bytes;
        if (type->type == Text || count == 1) {
            names_.push_back(name);
            slots_.push_back({type->type, *count * type->bytes, offset});
        }
        offset += *count * type->bytes;
    }
    return offset;
}

FieldValue PayloadLayout::value_in(std::string_view payload, const Slot& slot) {
    const std::string_view bytes = payload.substr(slot.offset, slot.bytes);
    if (slot.type == Text) return bytes.substr(0, bytes.find('\0'));
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), bytes.size());
    if (slot.type == Unsigned) return bits;
    if (slot.type == Real)
        return slot.bytes == 4 ? double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))}
                               : std::bit_cast<double>(bits);
    const std::size_t unused_bits = 64 - 8 * slot.bytes;
    return static_cast<std::int64_t>(bits << unused_bits) >> unused_bits;
}

void PayloadLayout::decode(std::string_view payload, std::vector<FieldValue>& values) const {
    values.clear();
    for (const Slot& slot : slots_) values.push_back(value_in(payload, slot));
}

std::optional<std::int64_t> PayloadLayout::integer(std::string_view payload, std::string_view name) const {
    const auto index = static_cast<std::size_t>(std::find(names_.begin(), names_.end(), name) - names_.begin());
    return payload.empty() || index == names_.size() ? std::nullopt : whole_number(value_in(payload, slots_[index]));
}

}  // namespace taskscope::import::parsec
