// Keeps answers that took long, in $XDG_CACHE_HOME/taskscope, so that asking again about a large trace is quick.
//
// The key holds the trace's content, the command line, the terminal's kind and this very program. Only our own traces
// are cached: what a foreign one consists of is known only to its importer.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

namespace taskscope::cli {

class AnswerCache {
public:
    AnswerCache() = default;  // keeps nothing
    explicit AnswerCache(const std::optional<std::string>& trace);

    // False if there is none.
    bool print_known() const;
    // Prints it, and keeps it if it took long. A cache that cannot be written is no error.
    void print_new(const std::string& answer) const;

private:
    std::filesystem::path entry_;  // empty if this trace is not cached
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace taskscope::cli
