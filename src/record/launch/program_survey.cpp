#include "record/launch/program_survey.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <sstream>

#include "inproc/binding/linked_in.hpp"
#include "inproc/wire/pool.hpp"
#include "record/launch/child.hpp"
#include "record/launch/cuda_survey.hpp"
#include "record/launch/installation.hpp"
#include "record/symbols/elf_file.hpp"

namespace taskscope::launch {
namespace {

// A runtime often comes in through another library, which only the dynamic loader can tell. Ours is asked, and not the
// one that the program names, so that none of the program's code runs.
std::vector<std::string> loaded_libraries(const std::string& path, std::vector<std::string> direct) {
    const FileDescriptor listing(memfd_create("libraries", MFD_CLOEXEC));
    try {
        Child({"sh", "-c", "exec ldd -- \"$0\" 2>/dev/null", path}, own_environment(), listing.get()).wait();
    } catch (const CannotRun&) {
        return direct;
    }
    std::string text(listing.size_bytes(), '\0');
    text.resize(listing.read_at(0, text.data(), text.size()));
    std::istringstream lines(text);
    for (std::string name, rest; lines >> name && std::getline(lines, rest);) direct.push_back(name);
    return direct;
}

bool any_starts_with(const std::vector<std::string>& names, std::string_view prefix) {
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return name.starts_with(prefix); });
}

constexpr std::array kBlasSymbols{"sgemm_",      "dgemm_",      "cgemm_",      "zgemm_",      "cblas_sgemm",
                                  "cblas_dgemm", "cblas_zgemm", "daxpy_",      "cblas_daxpy", "ddot_",
                                  "cblas_ddot",  "dgemv_",      "cblas_dgemv", "dgemm_64_"};

constexpr const char* kCudaSymbol = "cudaGetDeviceCount";

std::string mark_of(std::string_view link_name) { return fmt::format("{}_{}", binding::kLinkedInTable, link_name); }

bool defines(const symbols::ElfFacts& elf, std::string_view name) {
    return std::find(elf.defined.begin(), elf.defined.end(), name) != elf.defined.end();
}

std::optional<symbols::ElfFacts> inspect_program(const std::string& path) {
    std::vector<std::string> symbols(kBlasSymbols.begin(), kBlasSymbols.end());
    symbols.insert(symbols.end(), {mark_of("blas"), "PMPI_Init_thread", kCudaSymbol});
    for (const Adapter& adapter : known_adapters()) {
        if (!adapter.defining_symbol.empty())
            symbols.insert(symbols.end(), {std::string(adapter.defining_symbol), mark_of(adapter.link_name)});
    }
    return symbols::inspect_elf(path, symbols);
}

std::string link_advice(std::string_view hidden) {
    return fmt::format(
        "{} is linked into it statically. Link it again with $(pkg-config --libs taskscope-static), which here is "
        "-B{}/link/ or, in CMake, with the target taskscope::static",
        hidden, library_directory().string());
}

bool is_hidden_archive(const Adapter& adapter, const symbols::ElfFacts& elf) {
    return adapter.loading != Adapter::Loading::OmptTool && !adapter.defining_symbol.empty() &&
           any_starts_with(elf.defined, adapter.defining_symbol) && !defines(elf, mark_of(adapter.link_name)) &&
           !(adapter.link_name == "gomp" && defines(elf, "__kmpc_fork_call"));
}

std::vector<std::string> hidden_archives(const symbols::ElfFacts& elf) {
    std::vector<std::string> obstacles;
    for (const Adapter& adapter : known_adapters()) {
        if (!is_hidden_archive(adapter, elf)) continue;
        const std::string text =
            !adapter.link_name.empty()
                ? link_advice(adapter.link_name == "quark" ? "QUARK" : adapter.runtime)
                : fmt::format("{} is linked into it statically; link to the shared library instead",
                              adapter.loading == Adapter::Loading::Starpu ? "StarPU" : adapter.runtime);
        if (obstacles.empty() || obstacles.back() != text) obstacles.push_back(text);
    }
    return obstacles;
}

bool uses_cuda(const symbols::ElfFacts& elf, const std::vector<std::string>& libraries) {
    return defines(elf, kCudaSymbol) || any_starts_with(libraries, "libcudart") ||
           any_starts_with(libraries, "libcuda.");
}

// Empty if it is not known to be.
std::string why_gpu_is_unseen() {
    const std::string obstacle = cuda_obstacle();
    return obstacle.empty() ? "" : "it uses CUDA, and the GPU is unseen, because " + obstacle;
}

void check_adapter(const Adapter& adapter, const symbols::ElfFacts& elf, const std::vector<std::string>& libraries,
                   ProgramSurvey& survey) {
    if (is_hidden_archive(adapter, elf) || !(adapter.is_for(libraries) || defines(elf, mark_of(adapter.link_name))))
        return;
    const char* tool_setting = std::getenv("OMP_TOOL");
    if (!adapter.installed()) {
        survey.obstacles.push_back(fmt::format("it uses {}, and this taskscope was built without that adapter; {}",
                                               adapter.runtime, adapter.remedy()));
    } else if (adapter.loading == Adapter::Loading::OmptTool && tool_setting != nullptr &&
               std::string_view(tool_setting) == "disabled") {
        survey.obstacles.emplace_back("OMP_TOOL=disabled switches off libomp's tool interface; unset it");
    } else {
        survey.observable.emplace_back(adapter.runtime);
    }
}

}  // namespace

std::vector<std::string> libraries_of(const std::string& path) {
    const std::optional<symbols::ElfFacts> elf = symbols::inspect_elf(path, {});
    return elf && elf->dynamic ? loaded_libraries(path, elf->needed) : std::vector<std::string>();
}

ProgramSurvey survey_program(const std::string& path) {
    const std::optional<symbols::ElfFacts> elf = inspect_program(path);
    ProgramSurvey survey;
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < wire::pool_bytes(wire::kMinChunks)) {
        survey.obstacles.push_back(fmt::format(
            "the file size limit leaves no room for the recorder's buffers; raise `ulimit -f` to {} KiB or more",
            wire::pool_bytes(wire::kMinChunks) >> 10));
    }
    survey.script = !elf;
    if (!elf) return survey;
    if (!elf->dynamic) {
        survey.obstacles.emplace_back(
            "it is statically linked, so nothing can be preloaded into it; link it without -static. It can keep its "
            "archives, with $(pkg-config --libs taskscope-static)");
        return survey;
    }
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && (((status.st_mode & S_ISUID) != 0 && status.st_uid != geteuid()) ||
                                             ((status.st_mode & S_ISGID) != 0 && status.st_gid != getegid()))) {
        survey.obstacles.emplace_back(
            "it is set-user-ID or set-group-ID, so the loader ignores LD_PRELOAD; run a plain copy of it");
    }
    for (const std::string& obstacle : hidden_archives(*elf)) survey.obstacles.push_back(obstacle);
    if (!defines(*elf, mark_of("blas")) &&
        std::any_of(kBlasSymbols.begin(), kBlasSymbols.end(), [&](const char* name) { return defines(*elf, name); }))
        survey.notes.push_back(link_advice("its calls to BLAS are not seen, because that"));
    const std::vector<std::string> libraries = loaded_libraries(path, elf->needed);
    for (const Adapter& adapter : known_adapters()) check_adapter(adapter, *elf, libraries, survey);
    if (uses_cuda(*elf, libraries)) {
        const std::string unseen = why_gpu_is_unseen();
        unseen.empty() ? survey.observable.push_back("CUDA") : survey.notes.push_back(unseen);
    }
    if (any_starts_with(libraries, "libstarpu-") && !any_starts_with(libraries, "libstarpu-1.3.") &&
        !any_starts_with(libraries, "libstarpu-1.4.")) {
        survey.obstacles.emplace_back(
            "its StarPU is neither 1.3 nor 1.4, the versions that taskscope has adapters for");
    }
    return survey;
}

std::vector<std::string> explain_archives(int pid, const std::string& command) {
    std::error_code ended;
    std::string path = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ended);
    try {
        if (ended) path = find_program(command);
    } catch (const CannotRun&) {
        return {};
    }
    const std::optional<symbols::ElfFacts> elf = inspect_program(path);
    std::vector<std::string> obstacles = elf ? hidden_archives(*elf) : std::vector<std::string>();
    if (const std::string unseen = elf && uses_cuda(*elf, elf->needed) ? why_gpu_is_unseen() : ""; !unseen.empty())
        obstacles.push_back(unseen);
    for (std::string& obstacle : obstacles) obstacle = fmt::format("{}: {}", path, obstacle);
    return obstacles;
}

std::vector<std::string> explain_silence(const std::string& path) {
    if (path.ends_with("/srun") || path.ends_with("/sbatch"))
        return {"Slurm's daemons start the tasks, so none was observed; write `srun taskscope run -- ./app`"};
    ProgramSurvey survey = survey_program(path);
    for (std::string& obstacle : survey.obstacles) obstacle = fmt::format("{}: {}", path, obstacle);
    if (!survey.obstacles.empty()) return survey.obstacles;
    if (survey.observable.empty() && !survey.notes.empty()) return {fmt::format("{}: {}", path, survey.notes.front())};
    if (!survey.observable.empty()) {
        return {fmt::format("{} links to {} but started no task or parallel region; check its arguments and its output",
                            path, fmt::join(survey.observable, " and "))};
    }
    return {fmt::format(
        "{} started no thread and used no task runtime (StarPU, OpenMP, oneTBB, PaRSEC, QUARK or MPI). Was it "
        "compiled with -fopenmp? If it starts another program, try `taskscope doctor` on that one, and keep "
        "LD_PRELOAD and {} in its environment",
        path, wire::kSocketVariable)};
}

}  // namespace taskscope::launch
