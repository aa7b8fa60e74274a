// The limits that a container or a batch system has put on this process.
#pragma once

#include <cstddef>
#include <optional>

namespace taskscope {

std::optional<std::size_t> memory_limit_bytes();
// How many cores' worth of time it may use.
std::optional<double> cpu_quota();

}  // namespace taskscope
