#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace taskscope {

std::string base64(std::span<const std::byte> bytes);

}  // namespace taskscope
