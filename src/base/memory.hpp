#pragma once

#include <cstddef>

namespace taskscope {

// The least of what the machine has free, what our control group allows, and `ulimit -v`.
std::size_t usable_memory_bytes();

}  // namespace taskscope
