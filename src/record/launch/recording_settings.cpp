#include "record/launch/recording_settings.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "inproc/wire/settings.hpp"
#include "record/launch/installation.hpp"

namespace taskscope::launch {
namespace {

using Environment = std::vector<std::string>;

std::string take(Environment& environment, std::string_view variable) {
    const std::string prefix = fmt::format("{}=", variable);
    const auto setting = std::find_if(environment.begin(), environment.end(),
                                      [&](const std::string& s) { return s.starts_with(prefix); });
    if (setting == environment.end()) return "";
    std::string value = setting->substr(prefix.size());
    environment.erase(setting);
    return value;
}

std::vector<std::string> between_colons(const std::string& list) {
    std::vector<std::string> entries;
    std::istringstream stream(list);
    for (std::string entry; std::getline(stream, entry, ':');) {
        if (!entry.empty()) entries.push_back(entry);
    }
    return entries;
}

// In a child, since a library's constructors can do anything. Empty if it loads.
std::string why_not_a_tool(const std::string& path) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return "";
    const FileDescriptor reader(ends[0]);
    FileDescriptor writer(ends[1]);
    const std::string recorder = recorder_path();
    const pid_t child = fork();
    if (child == 0) {
        clearenv();
        const int nowhere = open("/dev/null", O_RDWR);
        for (const int standard : {0, 1, 2}) dup2(nowhere, standard);
        dlopen(recorder.c_str(), RTLD_NOW | RTLD_GLOBAL);
        void* library = dlopen(path.c_str(), RTLD_NOW);
        if (library == nullptr) dprintf(writer.get(), "%s", dlerror());
        if (library != nullptr && dlsym(library, "taskscope_tool_main") == nullptr)
            dprintf(writer.get(), "it does not export taskscope_tool_main; in C++, include <taskscope/tool.h> first");
        _exit(0);
    }
    writer = FileDescriptor();
    char text[2048];
    const ssize_t size = read(reader.get(), text, sizeof text);
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        return fmt::format("loading it ended in signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return {text, static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

// The program may change its directory before it loads the tool.
std::string checked_tool(const std::string& given) {
    std::error_code ignored;
    const bool is_file = given.find('/') != std::string::npos || std::filesystem::exists(given, ignored);
    std::string path = is_file ? std::filesystem::absolute(given).string() : given;
    const std::string why = path.find(':') != std::string::npos ? "its path holds a colon" : why_not_a_tool(path);
    if (!why.empty()) throw InputError("cannot load the tool {}: {}", given, why);
    return path;
}

}  // namespace

bool KernelFilter::keeps(const std::string& name) const {
    const std::string function = name.substr(0, name.rfind(" ("));
    const auto matches = [&](const std::string& pattern) {
        return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
               fnmatch(pattern.c_str(), function.c_str(), 0) == 0;
    };
    return (only.empty() || std::any_of(only.begin(), only.end(), matches)) &&
           std::none_of(skip.begin(), skip.end(), matches);
}

void RecordingSettings::apply_to(Environment& environment) const {
    if (paused) set_variable(environment, wire::kPausedVariable, "1");
    if (every_call) set_variable(environment, wire::kEveryCallVariable, "1");
    if (!counters.empty()) set_variable(environment, wire::kCountersVariable, counters);
    take(environment, wire::kFilterVariable);
    if (filter.used()) set_variable(environment, wire::kFilterVariable, "1");

    std::vector<std::string> all_tools = between_colons(take(environment, wire::kToolsVariable));
    all_tools.insert(all_tools.end(), tools.begin(), tools.end());
    std::vector<std::string> paths;
    for (const std::string& tool : all_tools) {
        std::string path = checked_tool(tool);
        if (std::find(paths.begin(), paths.end(), path) == paths.end()) paths.push_back(std::move(path));
    }
    if (!paths.empty()) set_variable(environment, wire::kToolsVariable, fmt::to_string(fmt::join(paths, ":")));
}

}  // namespace taskscope::launch
