// The directory of a trace that is being recorded. The ranks of a job share one, and agree through the file system
// alone, so that none ever waits for a rank that is not traced.
#pragma once

#include <filesystem>
#include <string>

#include "base/file.hpp"
#include "record/launch/job.hpp"

namespace taskscope::launch {

class TraceDirectory {
public:
    // Creates `requested`, or takes it if it is empty or this job's. With none requested, makes up a name in the
    // current directory. Throws InputError, so that nothing runs whose trace could not be kept.
    TraceDirectory(const std::string& requested, const std::string& program, std::optional<Job> job);

    const std::filesystem::path& path() const { return path_; }
    const std::optional<Job>& job() const { return job_; }
    // Says so if it is not the one that was requested.
    const std::string& note() const { return note_; }
    // Call it once this rank's files are in place. True for the last rank to finish, and for a process on its own.
    bool finish() const;
    // For a run that never started.
    void abandon() const;

private:
    enum class Claim { Joined, OtherJob, SameRank };

    void take_alone(const std::string& requested);
    Claim join(const Job& job) const;
    std::filesystem::path roster(const Job& job) const { return path_ / (".job-" + job.id); }

    std::optional<Job> job_;
    std::filesystem::path path_;
    std::string note_;
    FileDescriptor lock_;  // on the directory, for a process on its own
};

}  // namespace taskscope::launch
