// The two definitions that both the launcher and the reader decode.
#pragma once

#include "inproc/wire/record_cursor.hpp"

namespace taskscope::wire {

struct ModuleDefinition {
    std::string_view path;
    std::string_view build_id;

    static ModuleDefinition from(const Record& record) {
        FieldReader fields(record.payload);
        return {fields.text(), fields.text()};
    }
};

struct CodeAddress {
    Word module = 0;  // 0: none
    std::uint64_t offset = 0;
};

struct NameDefinition {
    CodeAddress function;
    CodeAddress site;
    std::string_view text;

    static NameDefinition from(const Record& record) {
        FieldReader fields(record.payload);
        return {{fields.word(), fields.wide()}, {fields.word(), fields.wide()}, fields.text()};
    }
};

}  // namespace taskscope::wire
