// The bytes that ride on an event, as a keyword's convertor describes them.
#pragma once

#include "trace/import/parsec/profile_file.hpp"
#include "trace/model/fields.hpp"

namespace taskscope::import::parsec {

class PayloadLayout {
public:
    // Fields from the first one of an unknown type on are left out.
    explicit PayloadLayout(const Keyword& keyword);

    const std::vector<std::string_view>& names() const { return names_; }
    // The payload must have the keyword's size.
    void decode(std::string_view payload, std::vector<FieldValue>& values) const;
    std::optional<std::int64_t> integer(std::string_view payload, std::string_view name) const;

private:
    struct Slot {
        FieldType type;
        std::size_t bytes;
        std::size_t offset;
    };

    std::size_t place_fields(std::string_view convertor, bool aligned);
    static FieldValue value_in(std::string_view payload, const Slot& slot);

    std::vector<std::string_view> names_;  // in the keyword, which must outlive this
    std::vector<Slot> slots_;
};

}  // namespace taskscope::import::parsec
