// The parallel job that this process is a rank of, as mpirun, mpiexec or srun describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace taskscope::launch {

struct Job {
    std::string id;  // the same in all its ranks, and fit for a file name
    int rank = 0;
    std::optional<int> size;  // not every launcher tells it
    std::string mpi_family;   // "openmpi" or "mpich": the one that can talk to this launcher, if either can
    bool guessed = false;     // from a variable of a launcher that we do not know
};

std::optional<Job> launcher_job();
// The same, or else a guess at it for this command.
std::optional<Job> launcher_job(const std::vector<std::string>& command);

}  // namespace taskscope::launch
