#include "launch/installation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "wire/pool.hpp"

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;

enum class Place { First, Last };

void add_to_list(std::vector<std::string>& environment, std::string_view variable, const std::string& value,
                 Place place) {
    const std::string prefix = fmt::format("{}=", variable);
    const auto setting = std::find_if(environment.begin(), environment.end(),
                                      [&](const std::string& s) { return s.starts_with(prefix); });
    if (setting == environment.end()) return environment.push_back(prefix + value);
    const std::string existing = setting->substr(prefix.size());
    if (existing.empty()) {
        *setting = prefix + value;
    } else {
        *setting = place == Place::First ? prefix + value + ":" + existing : prefix + existing + ":" + value;
    }
}

}  // namespace

fs::path library_directory() {
    std::error_code ignored;
    return fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib";
}

fs::path Adapter::path() const { return library_directory() / file; }

bool Adapter::installed() const {
    std::error_code ignored;
    return fs::exists(path(), ignored);
}

const std::vector<Adapter>& known_adapters() {
    using enum Adapter::Loading;
    static const std::vector<Adapter> adapters{
        {"StarPU 1.3",
         "libtaskscope-starpu-1.3.so",
         {"libstarpu-1.3."},
         "starpu_task_submit",
         "libstarpu-dev",
         Preload},
        {"OpenMP on libgomp", "libtaskscope-gomp.so", {"libgomp"}, "GOMP_parallel", "g++", Preload},
        {"OpenMP on libomp",
         "libtaskscope-ompt.so",
         {"libomp.", "libomp-", "libiomp5"},
         "__kmpc_fork_call",
         "libomp-dev",
         OmptTool},
        {"MPI",
         "libtaskscope-mpi.so",
         {"libmpi.", "libmpich.", "libmpi_"},
         "PMPI_Init",
         "libopenmpi-dev or libmpich-dev",
         Preload},
    };
    return adapters;
}

fs::path recorder_path() { return library_directory() / "libtaskscope.so.1"; }

std::vector<std::string> own_environment() {
    std::vector<std::string> environment;
    for (char** setting = environ; *setting != nullptr; ++setting) environment.emplace_back(*setting);
    return environment;
}

std::vector<std::string> recording_environment(const fs::path& socket, const fs::path& scratch) {
    if (!fs::exists(recorder_path()))
        throw InputError("the recorder is missing: there is no {}", recorder_path().string());
    fs::path directory = library_directory();
    if (directory.string().find_first_of(" :") != std::string::npos) {
        fs::create_directory_symlink(directory, scratch / "lib");
        directory = scratch / "lib";
    }
    std::vector<std::string> environment = own_environment();
    const std::string socket_prefix = fmt::format("{}=", wire::kSocketVariable);
    std::erase_if(environment, [&](const std::string& setting) { return setting.starts_with(socket_prefix); });
    environment.push_back(socket_prefix + socket.string());
    add_to_list(environment, "LD_PRELOAD", directory / recorder_path().filename(), Place::Last);
    for (const Adapter& adapter : known_adapters()) {
        if (!adapter.installed()) continue;
        if (adapter.loading == Adapter::Loading::Preload) {
            add_to_list(environment, "LD_PRELOAD", directory / adapter.file, Place::Last);
        } else {
            add_to_list(environment, "OMP_TOOL_LIBRARIES", directory / adapter.file, Place::First);
        }
    }
    // AddressSanitizer refuses to start unless it is the first library.
    add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", Place::First);
    return environment;
}

}  // namespace taskscope::launch
