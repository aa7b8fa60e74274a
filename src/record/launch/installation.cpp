#include "record/launch/installation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "inproc/wire/pool.hpp"
#include "record/launch/cuda_survey.hpp"
#include "record/launch/program_survey.hpp"

namespace taskscope::launch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStarpuAdapterVariable = "TASKSCOPE_STARPU_ADAPTER";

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

// For a user who cannot write in the installation. An adapter serves only the release that it was built from.
fs::path personal_directory() {
    for (const auto& [variable, below] :
         {std::pair("XDG_DATA_HOME", "taskscope"), std::pair("HOME", ".local/share/taskscope")}) {
        if (const char* base = std::getenv(variable); base != nullptr && *base == '/')
            return fs::path(base) / below / TASKSCOPE_VERSION;
    }
    return {};
}

const Adapter* starpu_adapter_for(const std::string& program) {
    std::vector<const Adapter*> installed;
    for (const Adapter& adapter : known_adapters()) {
        if (adapter.loading == Adapter::Loading::Starpu && adapter.installed()) installed.push_back(&adapter);
    }
    if (const char* chosen = std::getenv(kStarpuAdapterVariable);
        installed.empty() && chosen != nullptr && *chosen != '\0')
        throw InputError("{} names {}, and there is no such file", kStarpuAdapterVariable, chosen);
    if (installed.empty()) return nullptr;
    return installed.size() > 1 && installed.front()->is_for(libraries_of(program)) ? installed.front()
                                                                                    : installed.back();
}

// StarPU takes a single tool, so ours loads the user's.
void become_starpu_tool(std::vector<std::string>& environment, const std::string& adapter) {
    constexpr std::string_view kPrefix = "STARPU_PROF_TOOL=";
    const auto theirs = std::find_if(environment.begin(), environment.end(),
                                     [&](const std::string& setting) { return setting.starts_with(kPrefix); });
    const bool inside_another_run = std::getenv(wire::kSocketVariable) != nullptr;
    if (theirs != environment.end() && inside_another_run) {
        environment.erase(theirs);
    } else if (theirs != environment.end()) {
        theirs->insert(0, "TASKSCOPE_");
    }
    environment.push_back(std::string(kPrefix) + adapter);
}

// The driver and NVTX each take a single tool, and one that the user has named stays.
void become_cuda_tool(std::vector<std::string>& environment, const std::string& adapter) {
    for (const char* variable : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
        if (!names_another_tool(variable)) set_variable(environment, variable, adapter);
    }
}

}  // namespace

std::string Adapter::remedy() const {
    if (loading == Loading::Starpu)
        return fmt::format("`{}` builds one for your {}; add its prefix if pkg-config does not find it",
                           shell_words({library_directory().parent_path() / "bin/taskscope-starpu-adapter"}), runtime);
    return fmt::format("install {} and rebuild taskscope", package);
}

fs::path library_directory() {
    std::error_code ignored;
    return fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib";
}

fs::path Adapter::path() const {
    if (loading != Loading::Starpu) return library_directory() / file;
    const char* chosen = std::getenv(kStarpuAdapterVariable);
    if (chosen != nullptr && *chosen != '\0') return fs::absolute(chosen);
    std::error_code ignored;
    for (const fs::path& directory : {personal_directory(), library_directory() / "own"}) {
        if (!directory.empty() && fs::exists(directory / file, ignored)) return directory / file;
    }
    return library_directory() / file;
}

bool Adapter::is_for(const std::vector<std::string>& loaded_libraries) const {
    const auto is_named = [](const std::string& library, std::string_view prefix) {
        return library.starts_with(prefix);
    };
    return std::find_first_of(loaded_libraries.begin(), loaded_libraries.end(), libraries.begin(), libraries.end(),
                              is_named) != loaded_libraries.end();
}

bool Adapter::installed() const {
    std::error_code ignored;
    return fs::exists(path(), ignored);
}

const std::vector<Adapter>& known_adapters() {
    using enum Adapter::Loading;
    static const std::vector<Adapter> adapters{
        {"StarPU 1.3", "libtaskscope-starpu-1.3.so", {"libstarpu-1.3."}, "starpu_task_submit", "libstarpu-dev", Starpu},
        {"StarPU 1.4", "libtaskscope-starpu-1.4.so", {"libstarpu-1.4."}, "starpu_task_submit", "libstarpu-dev", Starpu},
        {"PaRSEC 4", "libtaskscope-parsec.so", {"libparsec."}, "parsec_context_add_taskpool", "g++", Preload},
        {"OpenMP on libgomp", "libtaskscope-gomp.so", {"libgomp"}, "GOMP_parallel", "g++", Preload, {}, "gomp"},
        {"QUARK and PLASMA 2",
         "libtaskscope-quark.so",
         {"libquark."},
         "QUARK_Insert_Task_Packed",
         "g++",
         Preload,
         {},
         "quark"},
        {"oneTBB", "libtaskscope-tbb.so", {"libtbb.so.12"}, "TBB_runtime_version", "g++", Preload},
        {"Kokkos", "libtaskscope-kokkos.so", {"libkokkoscore.", "libtrilinos_kokkoscore."}, "", "g++", Preload},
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
         Preload,
         {"libtaskscope-mpi-openmpi.so", "libtaskscope-mpi-mpich.so"},
         "mpi"},
    };
    return adapters;
}

fs::path recorder_path() { return library_directory() / "libtaskscope.so.1"; }

std::vector<std::string> own_environment() {
    std::vector<std::string> environment;
    for (char** setting = environ; *setting != nullptr; ++setting) environment.emplace_back(*setting);
    return environment;
}

void set_variable(std::vector<std::string>& environment, std::string_view variable, std::string_view value) {
    const std::string prefix = fmt::format("{}=", variable);
    std::erase_if(environment, [&](const std::string& setting) { return setting.starts_with(prefix); });
    environment.push_back(fmt::format("{}{}", prefix, value));
}

std::vector<std::string> recording_environment(const PoolListener& listener, const std::string& program,
                                               const RecordingSettings& settings) {
    const fs::path& scratch = listener.directory();
    if (!fs::exists(recorder_path()))
        throw InputError("the recorder is missing: there is no {}", recorder_path().string());
    fs::path directory = library_directory();
    if (directory.string().find_first_of(" :") != std::string::npos) {
        fs::create_directory_symlink(directory, scratch / "lib");
        directory = scratch / "lib";
    }
    std::vector<std::string> environment = own_environment();
    std::erase_if(environment, [&](const std::string& setting) { return setting.starts_with(wire::kSocketVariable); });
    environment.push_back(fmt::format("{}={}", wire::kSocketVariable, listener.socket_path().string()));
    if (!listener.key().empty()) environment.push_back(fmt::format("{}={}", wire::kKeyVariable, listener.key()));
    const auto preload = [&](const fs::path& file) {
        if (fs::exists(directory / file)) add_to_list(environment, "LD_PRELOAD", directory / file, Place::Last);
    };
    preload(recorder_path().filename());
    preload("libtaskscope-binder.so");
    preload("libtaskscope-pthread.so");
    if (settings.blas) preload("libtaskscope-blas.so");
    if (settings.cuda && !settings.statistics_only && fs::exists(directory / kCudaAdapter)) {
        preload(kCudaAdapter);
        become_cuda_tool(environment, directory / kCudaAdapter);
    }
    for (const Adapter& adapter : known_adapters()) {
        if (!adapter.installed() || adapter.loading == Adapter::Loading::Starpu) continue;
        for (const std::string_view variant : adapter.variants) preload(variant);
        if (adapter.loading == Adapter::Loading::Preload) {
            preload(adapter.file);
        } else {
            add_to_list(environment, "OMP_TOOL_LIBRARIES", directory / adapter.file, Place::First);
        }
    }
    if (const Adapter* starpu = starpu_adapter_for(program)) {
        fs::path path = starpu->path();
        if (path.string().find_first_of(" :") != std::string::npos) {
            fs::create_symlink(path, scratch / starpu->file);
            path = scratch / starpu->file;
        }
        add_to_list(environment, "LD_PRELOAD", path, Place::Last);
        if (starpu->runtime != "StarPU 1.3") become_starpu_tool(environment, path);
    }
    // AddressSanitizer refuses to start unless it is the first library.
    add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", Place::First);
    return environment;
}

}  // namespace taskscope::launch
