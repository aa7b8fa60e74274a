#pragma once

#include <filesystem>

namespace taskscope::launch {

// A temporary directory that only the user can enter, removed with all that it holds. Its path is short enough for a
// socket address, and has no space or colon, at which LD_PRELOAD splits.
class ScratchDirectory {
public:
    ScratchDirectory();  // throws InputError
    ~ScratchDirectory();
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace taskscope::launch
