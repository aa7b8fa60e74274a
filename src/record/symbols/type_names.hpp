// Names for kernels that are known by a C++ type, as oneTBB's tasks are, and Kokkos's kernels that have no label.
#pragma once

#include <string>

namespace taskscope::symbols {

// "_ZTS" and a mangled type becomes, say, "parallel_for: main::{lambda(int)#1}". Any other text is returned as it is.
std::string name_by_type(const std::string& text);

}  // namespace taskscope::symbols
