// Keeps answers that took long, in $XDG_CACHE_HOME/taskscope, so that asking again about a large trace is quick.
//
// The key holds the traces' content, the question, the terminal's kind and this very program. Only our own traces are
// cached: what a foreign one consists of is known only to its importer.
#pragma once

#include <chrono>
#include <filesystem>

#include "cli/common.hpp"

namespace taskscope::cli {

struct Answer {
    std::string text;
    std::string warnings;  // as they went to standard error
    int status = 0;
};

class AnswerCache {
public:
    AnswerCache() = default;  // keeps nothing
    // `question` is the command line after the program, less the last word if that is the last trace.
    AnswerCache(const std::vector<std::string>& traces, const std::vector<std::string>& question,
                const Terminal& terminal);
    // For this process's own command line and standard output.
    explicit AnswerCache(const std::vector<std::string>& traces);

    // Prints it and returns its status, if there is one.
    std::optional<int> print_known() const;
    // Only if it took long. A cache that cannot be written is no error.
    void keep(const Answer& answer) const;
    // Prints its text, keeps it, and returns its status.
    int print_new(const Answer& answer) const;

private:
    std::filesystem::path entry_;  // empty if these traces are not cached
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace taskscope::cli
