// The parallel job that this process is a rank of, as mpirun, mpiexec or srun describes it.
#pragma once

#include <optional>
#include <string>

namespace taskscope::launch {

struct Job {
    std::string id;  // the same in all its ranks, and fit for a file name
    int rank = 0;
    int size = 1;
    std::string mpi_family;  // "openmpi" or "mpich": the one that can talk to this launcher
};

std::optional<Job> launcher_job();

}  // namespace taskscope::launch
