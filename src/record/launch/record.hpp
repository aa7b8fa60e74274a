// Runs a command, and records every process under it that uses a task runtime.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "record/launch/child.hpp"
#include "record/launch/recording_settings.hpp"

namespace taskscope::launch {

struct RecordOptions {
    bool joins_job = false;           // under mpirun or srun, all ranks share one trace
    bool lets_go_of_streams = false;  // we need neither standard input nor output afterwards
    std::string spool;                // where to record, if not in the trace itself
    RecordingSettings settings;
};

struct RecordedRun {
    std::filesystem::path directory;
    ExitStatus status;
    std::vector<std::string> failures;  // of writing the trace
    bool last_of_job = true;            // no other rank is still recording
};

// `output` may be empty. Throws CannotRun or InputError, and then nothing has run.
RecordedRun record(const std::vector<std::string>& command, const std::string& output, int stdout_fd = -1,
                   const RecordOptions& options = {});

}  // namespace taskscope::launch
