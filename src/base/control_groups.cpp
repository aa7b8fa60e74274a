#include "base/control_groups.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace taskscope {
namespace {

namespace fs = std::filesystem;

// Ours and each above it, since a batch system sets its limits further up. In the first version of control groups,
// each controller has a tree of its own.
std::vector<fs::path> groups_of(const std::string& controller) {
    std::vector<fs::path> groups;
    std::ifstream memberships("/proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const std::size_t first = line.find(':');
        const std::size_t second = line.find(':', first + 1);
        const std::string controllers = line.substr(first + 1, second - first - 1);
        if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
            continue;
        for (fs::path group = line.substr(second + 1);; group = group.parent_path()) {
            groups.push_back(fs::path("/sys/fs/cgroup") / controllers / group.relative_path());
            if (!group.has_relative_path()) break;
        }
    }
    return groups;
}

}  // namespace

std::optional<std::size_t> memory_limit_bytes() {
    std::optional<std::size_t> least;
    for (const fs::path& group : groups_of("memory")) {
        for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
            if (std::size_t bytes = 0; std::ifstream(group / file) >> bytes)
                least = std::min(least.value_or(bytes), bytes);
        }
    }
    return least;
}

std::optional<double> cpu_quota() {
    std::optional<double> least;
    for (const fs::path& group : groups_of("cpu")) {
        double quota_us = 0;
        double period_us = 0;
        const bool known = std::ifstream(group / "cpu.max") >> quota_us >> period_us ||
                           (std::ifstream(group / "cpu.cfs_quota_us") >> quota_us &&
                            std::ifstream(group / "cpu.cfs_period_us") >> period_us);
        if (known && quota_us > 0 && period_us > 0)
            least = std::min(least.value_or(quota_us / period_us), quota_us / period_us);
    }
    return least;
}

}  // namespace taskscope
