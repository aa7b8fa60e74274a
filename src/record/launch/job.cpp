#include "record/launch/job.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/masking.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "inproc/wire/crc32c.hpp"
#include "record/launch/trace_file.hpp"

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
    if (!rank || *rank < 0 || (size && *rank >= *size)) return std::nullopt;
    return Job{std::move(id), *rank, size, std::move(family)};
}

int parent_of(int pid) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    int parent = 0;
    fields >> state >> parent;
    return parent;
}

// MPICH's mpiexec sets no job id. But its proxy on each host, which started us, has mpiexec's address among its
// arguments. Asking the proxy would make it expect MPI_Finalize from us.
std::string hydra_identity() {
    for (int ancestor = getppid(); ancestor > 1; ancestor = parent_of(ancestor)) {
        std::ifstream arguments(fmt::format("/proc/{}/cmdline", ancestor));
        for (std::string word; std::getline(arguments, word, '\0');) {
            if (word == "--control-port" && std::getline(arguments, word, '\0')) return word;
        }
    }
    return "";
}

// By the interface that --mpi, or the site's default, has srun offer.
std::string family_under_srun() {
    if (!setting("PMI_RANK").empty()) return "mpich";
    return setting("PMIX_RANK").empty() ? "" : "openmpi";
}

// As OMPI_COMM_WORLD_RANK, PMIX_RANK and torchrun's RANK are, and not a rank on one host.
bool names_a_rank(std::string_view name) {
    if (name.find("LOCAL") != std::string_view::npos || name.find("NODE") != std::string_view::npos) return false;
    return name == "RANK" || name.ends_with("_RANK") || name.ends_with("_RANKID") || name == "PMI_ID" ||
           name == "ALPS_APP_PE" || name == "MP_CHILD";
}

}  // namespace

// Inside a Slurm allocation, mpirun's ranks inherit variables that describe its daemons, so Slurm's come last.
std::optional<Job> launcher_job() {
    const std::string open_mpi = setting("PMIX_NAMESPACE") + setting("OMPI_MCA_ess_base_jobid") +
                                 setting("OMPI_MCA_orte_precondition_transports");
    if (auto job = job_from("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", digest(open_mpi), "openmpi")) return job;
    if (const std::string application = setting("PALS_APID"); !application.empty())
        return job_from("PALS_RANKID", "PMI_SIZE", digest(application), "mpich");
    const auto slurm_job = parse_number<unsigned long>(setting("SLURM_JOB_ID"));
    const auto slurm_step = parse_number<unsigned long>(setting("SLURM_STEP_ID"));
    const bool under_hydra = !setting("MPI_LOCALRANKID").empty();
    if (slurm_job && slurm_step && !under_hydra) {
        auto job = job_from("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", fmt::format("{}.{}", *slurm_job, *slurm_step),
                            family_under_srun());
        // A step of one task is most often an interactive shell.
        return job && job->size > 1 ? job : std::nullopt;
    }
    const char* rank_variable = setting("PMI_RANK").empty() ? "PMI_ID" : "PMI_RANK";
    if (setting(rank_variable).empty()) return std::nullopt;
    std::string identity =
        setting("I_MPI_HYDRA_UUID") + setting("PMI_JOBID") + setting("PMI_KVSNAME") + setting("FLUX_JOB_ID");
    if (identity.empty()) identity = hydra_identity();
    return identity.empty() ? std::nullopt : job_from(rank_variable, "PMI_SIZE", digest(identity), "mpich");
}

std::optional<Job> launcher_job(const std::vector<std::string>& command) {
    if (auto job = launcher_job(); job || setting("SLURM_STEP_NUM_TASKS") == "1") return job;
    std::optional<std::string> variable;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string name(*entry, std::strcspn(*entry, "="));
        // The launcher may order its variables differently on each host.
        if (names_a_rank(name) && parse_number<int>(setting(name.c_str())) && (!variable || name > *variable))
            variable = name;
    }
    if (!variable) return std::nullopt;
    auto job = job_from(variable->c_str(), *variable == "RANK" ? "WORLD_SIZE" : "PMI_SIZE",
                        digest(shell_words(masked_arguments(command))), "");
    if (job) job->guessed = true;
    return job;
}

}  // namespace taskscope::launch
