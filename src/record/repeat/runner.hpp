// Runs commands one after another, for a command of ours that goes on after each.
#pragma once

#include <filesystem>
#include <optional>

#include "base/time.hpp"
#include "record/launch/child.hpp"

namespace taskscope::repeat {

// Names and values; a later one wins.
using Variables = std::vector<std::pair<std::string, std::string>>;

struct Invocation {
    std::vector<std::string> command;
    Variables variables;           // on top of our own environment
    std::filesystem::path input;   // by default our own, from where it stood, if that is a file; else nothing
    std::filesystem::path output;  // may be `errors`
    std::filesystem::path errors;
    std::optional<Ns> limit_ns;
    std::optional<std::size_t> cores;  // it is kept to so many of ours
};

struct Outcome {
    launch::ExitStatus status;
    Ns wall_ns = 0;
    bool timed_out = false;

    bool succeeded() const { return status.shell_code() == 0 && !timed_out; }
    std::string describe() const;  // "exited with 3"
};

// We were told to stop; the command was told so too, and has ended.
struct Interrupted {
    launch::ExitStatus status;
};

// Throws CannotRun, InputError or Interrupted.
Outcome run_to_end(const Invocation& invocation);

// The last line of a log that says anything, after ": "; or else nothing.
std::string last_words_in(const std::filesystem::path& log);

// The words that record a program, which follows them.
std::vector<std::string> recorder_words(const std::filesystem::path& trace, const std::vector<std::string>& options);

}  // namespace taskscope::repeat
