#include "record/launch/site_mpi.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <vector>

#include "base/error.hpp"
#include "record/launch/child.hpp"
#include "record/launch/installation.hpp"

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;

std::vector<std::string_view> file_names_of(std::string_view family) {
    if (family == "openmpi") return {"libmpi.so.40"};
    return {"libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"};
}

// A module of Spack's, or a conda environment, puts only its programs on a path. An empty one is the loader's own.
std::vector<fs::path> mpi_directories() {
    try {
        const fs::path prefix = fs::path(find_program("mpiexec")).parent_path().parent_path();
        return {prefix / "lib", prefix / "lib64", prefix / "lib/release", {}};
    } catch (const CannotRun&) {
        return {fs::path()};
    }
}

// Open MPI's plug-ins expect its symbols to be global.
bool loads(const fs::path& library) { return dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr; }

}  // namespace

fs::path prepare_team_transport(std::string_view family) {
    if (family.empty()) {
        throw InputError(
            "srun gave these processes no way to talk; add --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH, or run "
            "`taskscope summary --rank-by-rank` alone");
    }
    fs::path transport = library_directory() / fmt::format("libtaskscope-team-{}.so", family);
    if (!fs::exists(transport) || loads(transport)) return transport;
    const std::vector<std::string_view> names = file_names_of(family);
    for (const fs::path& directory : mpi_directories()) {
        for (const std::string_view name : names) {
            if (loads(directory / name)) return transport;
        }
    }
    throw InputError(
        "cannot use this launcher's MPI: no {} loads. Load its module or put it in LD_LIBRARY_PATH, or run "
        "`taskscope summary --rank-by-rank` without a launcher",
        fmt::join(names, " or "));
}

}  // namespace taskscope::launch
