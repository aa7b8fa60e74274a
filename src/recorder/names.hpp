// Interns (text, function, site) triples. Looking up a known one takes no lock.
#pragma once

#include <cstdint>

namespace taskscope::recorder {

std::uint32_t intern(const char* text, const void* function, const void* site);

}  // namespace taskscope::recorder
