// Finds the source files that a trace names. A trace may name anything, so only regular files with a source's ending
// are read, and only if they lie under one of the roots once all links are resolved.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <vector>

#include "base/error.hpp"
#include "base/lazy.hpp"

namespace taskscope::views {

class SourceFiles {
public:
    struct File {
        std::string path;  // from its root
        std::vector<std::string> lines;
    };

    // The current directory is always a root, and the last. Throws UsageError.
    explicit SourceFiles(const std::vector<std::string>& roots);
    SourceFiles(const SourceFiles&) = delete;
    SourceFiles& operator=(const SourceFiles&) = delete;

    // `name` is a whole path, or the end of one.
    Available<File> read(const std::string& name) const;

private:
    using Index = std::multimap<std::string, std::filesystem::path>;  // by the last part of the path

    static Index index_of(const std::filesystem::path& root);
    Available<File> read_at(const std::filesystem::path& path, const std::string& name) const;

    std::vector<std::filesystem::path> roots_;
    std::deque<Lazy<Index>> indexes_;
};

}  // namespace taskscope::views
