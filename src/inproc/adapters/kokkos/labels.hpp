#pragma once

#include <taskscope/taskscope.h>
#include <cstring>

namespace taskscope::adapters {

// A kernel without a label goes by its functor's mangled type. Whoever reads the trace demangles it, if it is one.
inline void begin_kokkos_region(const char* label) {
    char text[256] = "_ZTS";
    const std::size_t bytes = std::strlen(label);
    const bool may_be_mangled = *label == 'Z' || *label == 'N' || (*label >= '1' && *label <= '9');
    if (!may_be_mangled || bytes + sizeof "_ZTS" > sizeof text)
        return (taskscope_region_begin)(taskscope_intern(label));
    std::memcpy(text + std::strlen(text), label, bytes + 1);
    (taskscope_region_begin)(taskscope_intern(text));
}

}  // namespace taskscope::adapters
