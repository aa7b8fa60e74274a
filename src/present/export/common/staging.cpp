#include "present/export/common/staging.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <atomic>
#include <vector>

#include "base/error.hpp"
#include "present/export/common/output.hpp"

namespace taskscope::exporting {
namespace {

namespace fs = std::filesystem;

std::atomic<int> g_pending_signal;

extern "C" void defer_signal(int signal) { g_pending_signal = signal; }

// A file that the user has made private stays so.
void inherit_access(const fs::path& fresh, const fs::path& replaced) {
    struct stat old {};
    if (stat(replaced.c_str(), &old) != 0) return;
    const bool same_group = chown(fresh.c_str(), old.st_uid, old.st_gid) == 0 ||
                            chown(fresh.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
    if (chmod(fresh.c_str(), old.st_mode & (same_group ? 07777 : 07707)) != 0) throw WriteFailure(errno_text());
    if (!fs::is_directory(fresh)) return;
    for (const fs::directory_entry& entry : fs::directory_iterator(fresh))
        inherit_access(entry, replaced / entry.path().filename());
}

void move(const fs::path& from, const fs::path& to) {
    if (std::rename(from.c_str(), to.c_str()) != 0) throw WriteFailure(errno_text());
}

}  // namespace

void throw_if_interrupted() {
    if (g_pending_signal.load(std::memory_order_relaxed) != 0) throw WriteFailure("interrupted");
}

Staging::Staging(const fs::path& destination) {
    std::error_code error;
    destination_ = fs::weakly_canonical(fs::absolute(destination, error), error);
    if (error) throw WriteFailure(error.message());
    if (!destination_.has_filename()) destination_ = destination_.parent_path();
    // An existing directory may be a mount point, or a shell's current one, so it stays and is filled.
    const fs::path beside = fs::is_directory(destination_, error) ? destination_ : destination_.parent_path();
    std::string name = beside / ".taskscope-export-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw WriteFailure(errno_text());
    workspace_ = name;
    for (std::size_t i = 0; i < kSignals.size(); ++i) {
        // Past `ulimit -f`, the write itself then fails.
        former_handlers_[i] = std::signal(kSignals[i], SIG_IGN);
        if (kSignals[i] != SIGXFSZ && former_handlers_[i] != SIG_IGN)
            static_cast<void>(std::signal(kSignals[i], defer_signal));
    }
}

Staging::~Staging() {
    std::error_code ignored;
    fs::remove_all(workspace_, ignored);
    for (std::size_t i = 0; i < kSignals.size(); ++i) static_cast<void>(std::signal(kSignals[i], former_handlers_[i]));
    if (const int signal = g_pending_signal.exchange(0)) static_cast<void>(std::raise(signal));
}

void Staging::publish() const {
    throw_if_interrupted();
    inherit_access(path(), destination_);
    if (workspace_.parent_path() != destination_) return move(path(), destination_);
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(path()), {})) {
        const fs::path target = destination_ / entry.filename();
        if (fs::exists(target)) move(target, workspace_ / entry.filename());
        move(entry, target);
    }
}

}  // namespace taskscope::exporting
