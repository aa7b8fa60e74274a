#include "base/memory.hpp"

#include <sys/resource.h>
#include <algorithm>
#include <filesystem>
#include <fstream>

namespace taskscope {

std::size_t usable_memory_bytes() {
    rlimit limit{};
    std::size_t bytes = getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
    std::ifstream memory("/proc/meminfo");
    for (std::string word; memory >> word;) {
        if (std::size_t kib = 0; word == "MemAvailable:" && memory >> kib) bytes = std::min(bytes, kib << 10);
    }
    // A batch system sets the limit on a group somewhere above ours.
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.starts_with("0::");
        if (!unified && line.find(":memory:") == std::string::npos) continue;
        const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
        for (std::filesystem::path group = line.substr(line.rfind(':') + 1);; group = group.parent_path()) {
            std::size_t allowed = 0;
            if (std::ifstream(root / group.relative_path() / (unified ? "memory.max" : "memory.limit_in_bytes")) >>
                allowed)
                bytes = std::min(bytes, allowed);
            if (!group.has_relative_path()) break;
        }
    }
    return bytes;
}

}  // namespace taskscope
