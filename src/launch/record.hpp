// Runs a command, and records every process under it that uses a task runtime.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "launch/child.hpp"

namespace taskscope::launch {

struct RecordedRun {
    std::filesystem::path directory;
    ExitStatus status;
    std::vector<std::string> failures;  // of writing the trace
};

// `output` may be empty. Throws CannotRun or InputError, and then nothing has run.
RecordedRun record(const std::vector<std::string>& command, const std::string& output, int stdout_fd = -1);

}  // namespace taskscope::launch
