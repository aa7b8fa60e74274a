// What a launcher said of a process, by name. docs/format.md lists the names.
#pragma once

#include "base/number.hpp"
#include "trace/model/process.hpp"

namespace taskscope {

// Empty if it is not known.
inline std::string property_of(const Process& process, const std::string& name) {
    const auto found = process.properties.find(name);
    return found != process.properties.end() ? found->second : "";
}

// That of the first process that has it.
inline std::string property_of(const Trace& trace, const std::string& name) {
    for (const Process& process : trace.processes) {
        if (process.properties.contains(name)) return property_of(process, name);
    }
    return "";
}

// 0 if it is not known.
inline double number_property_of(const Process& process, const std::string& name) {
    const double value = parse_number<double>(property_of(process, name)).value_or(0);
    return std::isfinite(value) ? value : 0;
}

}  // namespace taskscope
