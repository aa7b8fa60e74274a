#pragma once

#include <cstddef>

namespace taskscope {

// The next columns are cut from one block of this size, so that none of them is rounded up to whole huge pages. What
// stays untouched costs nothing.
void set_pages_aside(std::size_t bytes);

}  // namespace taskscope
