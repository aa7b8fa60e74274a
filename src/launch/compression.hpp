#pragma once

#include <cstddef>
#include <span>

namespace taskscope::launch {

// A drain::Compress, at zstd's fastest regular level: the launcher shares its cores with the program.
std::span<const std::byte> compress_frame(std::span<const std::byte> raw);

}  // namespace taskscope::launch
