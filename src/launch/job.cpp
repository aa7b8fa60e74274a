#include "launch/job.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <fstream>

#include "base/number.hpp"
#include "launch/trace_file.hpp"
#include "wire/crc32c.hpp"

namespace taskscope::launch {
namespace {

std::string setting(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

// Some of what names a job is also a key to its network, and traces get shared.
std::string digest(const std::string& text) { return fmt::format("{:08x}", wire::crc32c(text.data(), text.size())); }

std::optional<Job> job_from(const char* rank_variable, const char* size_variable, std::string id, std::string family) {
    const auto rank = parse_number<int>(setting(rank_variable));
    const auto size = parse_number<int>(setting(size_variable));
    if (!rank || !size || *rank < 0 || *rank >= *size) return std::nullopt;
    return Job{std::move(id), *rank, *size, std::move(family)};
}

// MPICH's mpiexec sets no job id. But its proxy on each host, at the other end of PMI_FD, has mpiexec's address among
// its arguments. Asking over that socket would make the proxy expect MPI_Finalize from us.
std::string hydra_identity() {
    const auto socket = parse_number<int>(setting("PMI_FD"));
    ucred proxy{};
    socklen_t size = sizeof proxy;
    if (!socket || getsockopt(*socket, SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0) return "";
    std::ifstream arguments(fmt::format("/proc/{}/cmdline", proxy.pid));
    for (std::string word; std::getline(arguments, word, '\0');) {
        if (word == "--control-port" && std::getline(arguments, word, '\0')) return word;
    }
    return fmt::format("{}:{}", host_name(), proxy.pid);
}

}  // namespace

// Inside a Slurm allocation, mpirun's ranks inherit variables that describe its daemons, so Slurm's come last.
std::optional<Job> launcher_job() {
    const std::string open_mpi = setting("PMIX_NAMESPACE") + setting("OMPI_MCA_ess_base_jobid") +
                                 setting("OMPI_MCA_orte_precondition_transports");
    if (auto job = job_from("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", digest(open_mpi), "openmpi")) return job;
    const auto slurm_job = parse_number<unsigned long>(setting("SLURM_JOB_ID"));
    const auto slurm_step = parse_number<unsigned long>(setting("SLURM_STEP_ID"));
    const bool under_hydra = !setting("MPI_LOCALRANKID").empty();
    if (slurm_job && slurm_step && !under_hydra) {
        const bool speaks_pmi = !setting("PMI_RANK").empty();
        auto job = job_from("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", fmt::format("{}.{}", *slurm_job, *slurm_step),
                            speaks_pmi ? "mpich" : "openmpi");
        // A step of one task is most often an interactive shell.
        return job && job->size > 1 ? job : std::nullopt;
    }
    std::string identity = setting("PMI_JOBID") + setting("PMI_KVSNAME") + setting("FLUX_JOB_ID");
    if (identity.empty()) identity = hydra_identity() + setting("PMI_PORT");
    return identity.empty() ? std::nullopt : job_from("PMI_RANK", "PMI_SIZE", digest(identity), "mpich");
}

}  // namespace taskscope::launch
