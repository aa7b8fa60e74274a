#pragma once

#include <cstddef>
#include <span>

#include "inproc/wire/frame.hpp"

namespace taskscope::launch {

// A drain::Compress, at a fast level: the launcher shares its cores with the program.
std::span<const std::byte> compress_frame(std::span<const std::byte> raw, wire::Codec codec);

}  // namespace taskscope::launch
