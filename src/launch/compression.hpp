#pragma once

#include "drain/frame_writer.hpp"

namespace taskscope::launch {

// A drain::Compress. The launcher shares its cores with the program, so the further behind it is, the less it does.
std::span<const std::byte> compress_frame(std::span<const std::byte> raw, drain::Backlog backlog);

}  // namespace taskscope::launch
