// The functions that a program holds from static archives, if it was linked through record/relink.
//
// It then has a table of them, laid out as a library's dynamic section is, with absolute addresses. Calls from one
// object file to another jump through the values of its symbols. So the binder treats it as one more library.
#pragma once

#include <optional>

#include "inproc/binding/elf_object.hpp"

namespace taskscope::binding {

// Exported by the program; and again, for `doctor`, with "_" and the name of each adapter that it serves.
inline constexpr const char* kLinkedInTable = "taskscope_linked_in";

// Call it once.
std::optional<ElfObject> find_linked_in();

}  // namespace taskscope::binding
