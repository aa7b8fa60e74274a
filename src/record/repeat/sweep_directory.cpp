#include "record/repeat/sweep_directory.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>
#include <fstream>
#include <sstream>

#include "base/error.hpp"

namespace taskscope::repeat {
namespace {

namespace fs = std::filesystem;

constexpr const char* kIdentityFile = "sweep.txt";
constexpr const char* kUnfinishedMark = ".unfinished";
constexpr std::string_view kDraftPrefix = ".recording-";

bool holds_sweep(const fs::path& directory, const std::string& identity) {
    std::ostringstream text;
    text << std::ifstream(directory / kIdentityFile).rdbuf();
    return text.str() == identity;
}

fs::path default_place(const SweepPlan& plan, const std::string& identity) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
        if (entry.path().extension() == ".sweep" && fs::exists(entry.path() / kUnfinishedMark, error) &&
            holds_sweep(entry.path(), identity))
            return entry.path().filename();
    }
    const std::string stem =
        fmt::format("{}-{:%Y%m%d-%H%M%S}", fs::path(plan.command.front()).filename().string().substr(0, 100),
                    fmt::localtime(std::time(nullptr)));
    fs::path path = stem + ".sweep";
    for (int attempt = 2; fs::exists(path, error); ++attempt) path = fmt::format("{}-{}.sweep", stem, attempt);
    return path;
}

void remove_drafts(const fs::path& directory) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
        if (entry.path().filename().string().starts_with(kDraftPrefix)) fs::remove_all(entry.path(), ignored);
    }
}

}  // namespace

SweepDirectory::SweepDirectory(const std::string& requested, const SweepPlan& plan) {
    const std::string identity = plan.identity();
    path_ = requested.empty() ? default_place(plan, identity) : fs::path(requested);
    std::error_code error;
    fs::create_directories(path_, error);
    if (error) throw InputError("cannot create {}: {}", path_.string(), error.message());
    lock_ = FileDescriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        throw InputError("another sweep is running in {}", path_.string());
    if (!fs::is_empty(path_, error) && !holds_sweep(path_, identity)) {
        throw InputError("{} holds {}; name a new or empty directory with -o", path_.string(),
                         fs::exists(path_ / kIdentityFile, error)
                             ? "a sweep of another command, another build or other settings"
                             : "files that are no sweep");
    }
    if (!(std::ofstream(path_ / kIdentityFile) << identity << std::flush) || !std::ofstream(path_ / kUnfinishedMark))
        throw InputError("cannot write in {}: {}", path_.string(), errno_text());
}

// The run of a sweep that was killed may still be writing its own.
fs::path SweepDirectory::fresh_draft() const {
    remove_drafts(path_);
    return path_ / fmt::format("{}{}", kDraftPrefix, getpid());
}

void SweepDirectory::mark_finished() const {
    remove_drafts(path_);
    std::error_code ignored;
    fs::remove(path_ / kUnfinishedMark, ignored);
}

}  // namespace taskscope::repeat
