#include "record/launch/spool_directory.hpp"

#include <unistd.h>

#include "base/error.hpp"

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;

// A copy gets its name only when it is whole, so that no reader takes half of it for a rank that died.
std::error_code move_file(const fs::path& file, const fs::path& directory, const std::string& unique) {
    std::error_code error;
    fs::path target = directory / file.filename();
    if (fs::exists(target, error))
        target = directory / (file.stem().string() + "-" + unique + file.extension().string());
    fs::rename(file, target, error);
    if (!error) return {};
    const fs::path partial = directory / ("." + unique + ".partial");
    if (fs::copy_file(file, partial, error)) fs::rename(partial, target, error);
    unlink((error ? partial : file).c_str());
    return error;
}

}  // namespace

SpoolDirectory::SpoolDirectory(const std::string& parent) {
    std::error_code error;
    fs::create_directories(parent, error);
    std::string pattern = fs::path(parent) / "taskscope-XXXXXX";
    if (error || mkdtemp(pattern.data()) == nullptr)
        throw InputError("cannot spool in {}: {}", parent, error ? error.message() : errno_text());
    path_ = pattern;
}

SpoolDirectory::~SpoolDirectory() { rmdir(path_.c_str()); }

std::vector<std::string> SpoolDirectory::move_to(const fs::path& trace) const {
    std::error_code error;
    const std::vector<fs::path> files(fs::directory_iterator(path_, error), {});
    std::vector<std::string> failures;
    if (error) failures.push_back(fmt::format("cannot read {}: {}", path_.string(), error.message()));
    for (const fs::path& file : files) {
        if (const std::error_code failure = move_file(file, trace, path_.filename())) {
            failures.push_back(fmt::format("cannot move {} to {}: {}; it stays where it is", file.string(),
                                           trace.string(), failure.message()));
        }
    }
    return failures;
}

}  // namespace taskscope::launch
