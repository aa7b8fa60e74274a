// A private directory on a node's own disk, in which files are recorded and from which they move to the trace.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace taskscope::launch {

class SpoolDirectory {
public:
    // Creates `parent` too if need be. Throws InputError.
    explicit SpoolDirectory(const std::string& parent);
    // Files that could not be moved stay.
    ~SpoolDirectory();
    SpoolDirectory(const SpoolDirectory&) = delete;
    SpoolDirectory& operator=(const SpoolDirectory&) = delete;

    const std::filesystem::path& path() const { return path_; }
    // Never replaces a file. Returns a message for each that could not be moved.
    std::vector<std::string> move_to(const std::filesystem::path& trace) const;

private:
    std::filesystem::path path_;
};

}  // namespace taskscope::launch
