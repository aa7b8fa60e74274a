// Interns texts and code addresses. Looking up a known name takes no lock.
#pragma once

#include <cstdint>

namespace taskscope::recorder {

std::uint32_t intern(const char* text, const void* function, const void* site);

// Never null. Code without a text goes by its exported symbol, or else by its module and offset.
const char* text_of(std::uint32_t name);
const void* function_of(std::uint32_t name);

// Whether `taskscope run` has asked to leave out the tasks and regions of this name.
bool is_filtered_out(std::uint32_t name);

}  // namespace taskscope::recorder
