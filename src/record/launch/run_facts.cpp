#include "record/launch/run_facts.hpp"

#include <fmt/chrono.h>
#include <filesystem>
#include <fstream>

#include "base/text.hpp"
#include "record/launch/machine_probe.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;

std::string date_now() {
    const auto now = std::chrono::system_clock::now();
    const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now.time_since_epoch()).count();
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(now), milliseconds % 1000);
}

bool lies_in_repository(fs::path directory) {
    std::error_code ignored;
    for (; directory.has_relative_path(); directory = directory.parent_path()) {
        if (fs::exists(directory / ".git", ignored)) return true;
    }
    return false;
}

std::string commit_in(const fs::path& directory) {
    const std::string line = shell_words({"git", "-C", directory, "rev-parse", "-q", "--verify", "HEAD"});
    FILE* git = popen((line + " 2>/dev/null </dev/null").c_str(), "re");  // NOLINT(cert-env33-c): all is quoted
    if (git == nullptr) return "";
    char commit[65] = "";
    const bool read = std::fscanf(git, "%64[0-9a-f]", commit) == 1;
    pclose(git);
    return read ? commit : "";
}

std::string commit_of(const std::string& program) {
    std::error_code ignored;
    for (const fs::path& directory : {fs::current_path(ignored), fs::canonical(program, ignored).parent_path()}) {
        if (lies_in_repository(directory)) return commit_in(directory);
    }
    return "";
}

// 0 if the kernel does not tell.
std::size_t last_cache_bytes() {
    std::size_t largest_kib = 0;
    for (int level = 0; level < 5; ++level) {
        std::size_t kib = 0;
        std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", level)) >> kib;
        largest_kib = std::max(largest_kib, kib);
    }
    return largest_kib << 10;
}

bool is_virtual_machine() {
#if defined(__x86_64__)
    std::array<unsigned, 4> answer{};
    return __get_cpuid(1, answer.data(), &answer[1], &answer[2], &answer[3]) != 0 && answer[2] >> 31 != 0;
#else
    return false;
#endif
}

}  // namespace

Properties facts_of_run(const std::string& program, const RecordingSettings& settings, bool leads) {
    const std::size_t cache_bytes = last_cache_bytes();
    Properties facts{{"label", settings.label},
                     {"commit", leads ? commit_of(program) : ""},
                     {"cache_bytes", cache_bytes > 0 ? std::to_string(cache_bytes) : ""},
                     {"virtual", is_virtual_machine() ? "1" : ""},
                     {"probe", settings.probe ? probe_machine(cache_bytes) : ""},
                     {"date", date_now()}};
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    return facts;
}

}  // namespace taskscope::launch
