#include "record/launch/scratch_directory.hpp"

#include <cstdlib>

#include "base/error.hpp"

namespace taskscope::launch {

ScratchDirectory::ScratchDirectory() {
    constexpr std::size_t kMaxParentBytes = 70;
    const char* preferred = std::getenv("TMPDIR");
    for (const std::string parent : {preferred != nullptr ? preferred : "", "/tmp", "/dev/shm"}) {
        if (!parent.starts_with('/') || parent.size() > kMaxParentBytes ||
            parent.find_first_of(" :") != std::string::npos)
            continue;
        std::string name = parent + "/taskscope-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) continue;
        path_ = name;
        return;
    }
    throw InputError("cannot create a temporary directory in $TMPDIR, /tmp or /dev/shm: {}", errno_text());
}

ScratchDirectory::~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace taskscope::launch
