// How much this machine's cores slow one another down.
#pragma once

#include <string>

namespace taskscope::launch {

// For 2, 4, 8... and all cores: "THREADS ARITHMETIC BANDWIDTH", the last two as times over that of a lone thread.
std::string probe_machine(std::size_t cache_bytes);

}  // namespace taskscope::launch
