#include "launch/trace_directory.hpp"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;

fs::path create_new(const std::string& program) {
    const std::string stem = fmt::format("{}-{:%Y%m%d-%H%M%S}", fs::path(program).filename().string().substr(0, 100),
                                         fmt::localtime(std::time(nullptr)));
    for (int attempt = 1;; ++attempt) {
        fs::path path = attempt == 1 ? stem + ".taskscope" : fmt::format("{}-{}.taskscope", stem, attempt);
        if (mkdir(path.c_str(), 0777) == 0) return path;
        if (errno != EEXIST)
            throw InputError("cannot create the trace {} here: {}; name another place with -o", path.string(),
                             errno_text());
    }
}

}  // namespace

fs::path create_trace_directory(const std::string& requested, const std::string& program) {
    if (requested.empty()) return create_new(program);
    std::error_code error;
    if (fs::exists(requested, error) && (!fs::is_directory(requested, error) || !fs::is_empty(requested, error))) {
        throw InputError("{} already exists, and a trace is never overwritten; remove it or choose another name",
                         requested);
    }
    fs::create_directories(requested, error);
    if (error) throw InputError("cannot create the trace {}: {}", requested, error.message());
    if (access(requested.c_str(), W_OK | X_OK) != 0)
        throw InputError("cannot write in {}: {}", requested, errno_text());
    return requested;
}

}  // namespace taskscope::launch
