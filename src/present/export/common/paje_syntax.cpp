#include "present/export/common/paje_syntax.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"

namespace taskscope::exporting {

void write_paje_definitions(std::span<const PajeDefinition> definitions, Output& output) {
    for (const PajeDefinition& definition : definitions) {
        output.print("%EventDef Paje{} {}\n", definition.event, definition.line);
        std::istringstream fields(fmt::format("{} {}", definition.fields, definition.own_fields));
        for (std::string field; fields >> field;) {
            std::string_view type = field == "Time" ? "date" : "string";
            if (field == "Color") type = "color";
            if (field == "Value" && definition.event == "SetVariable") type = "double";
            output.print("% {} {}\n", field, type);
        }
        output.write("%EndEventDef\n");
    }
}

std::string paje_string(std::string_view text) {
    std::string safe = text.empty() ? "-" : printable(text);
    std::replace(safe.begin(), safe.end(), '"', '\'');
    return '"' + safe + '"';
}

std::string paje_colour(std::string_view colour) {
    const auto part = [&](std::size_t at) { return std::stoi(std::string(colour.substr(at, 2)), nullptr, 16) / 255.0; };
    return fmt::format("\"{:.3f} {:.3f} {:.3f}\"", part(1), part(3), part(5));
}

}  // namespace taskscope::exporting
