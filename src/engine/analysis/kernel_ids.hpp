// What a kernel is called across builds. A name made from source ends in its line or its offset, which move with every
// edit. The id has the function instead, and the kernel's place among those of that function.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace taskscope {

// For distinct names of one kind: "solve#2" for "solve (lu.c:40)" beside "solve (lu.c:31)". The file stays only where
// the function does not tell: "helper@a.c#1". Any other name is its own id.
std::vector<std::string> ids_of(std::span<const std::string_view> names);

}  // namespace taskscope
