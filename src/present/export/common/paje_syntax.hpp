// What every Paje file needs, whoever reads it.
#pragma once

#include <span>
#include <string>

#include "present/export/common/output.hpp"

namespace taskscope::exporting {

struct PajeDefinition {
    int line = 0;             // the number that starts its lines
    std::string_view event;   // without "Paje"
    std::string_view fields;  // with spaces between
    std::string_view own_fields;
};

void write_paje_definitions(std::span<const PajeDefinition> definitions, Output& output);

// Paje has no escapes: a string can hold neither a double quote nor a line break, and cannot be empty.
std::string paje_string(std::string_view text);
// From "#rrggbb".
std::string paje_colour(std::string_view colour);

}  // namespace taskscope::exporting
