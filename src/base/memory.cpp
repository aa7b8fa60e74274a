#include "base/memory.hpp"

#include "base/control_groups.hpp"

#include <sys/resource.h>
#include <algorithm>
#include <fstream>

namespace taskscope {

std::size_t usable_memory_bytes() {
    rlimit limit{};
    std::size_t bytes = getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
    std::ifstream memory("/proc/meminfo");
    for (std::string word; memory >> word;) {
        if (std::size_t kib = 0; word == "MemAvailable:" && memory >> kib) bytes = std::min(bytes, kib << 10);
    }
    return std::min(bytes, memory_limit_bytes().value_or(SIZE_MAX));
}

}  // namespace taskscope
