#include "record/launch/program_survey.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <sstream>

#include "inproc/wire/pool.hpp"
#include "record/launch/child.hpp"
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

void check_adapter(const Adapter& adapter, const symbols::ElfFacts& elf, const std::vector<std::string>& libraries,
                   ProgramSurvey& survey) {
    if (adapter.loading != Adapter::Loading::OmptTool && any_starts_with(elf.defined, adapter.defining_symbol) &&
        !any_starts_with(elf.defined, "__kmpc_fork_call")) {
        const std::string text = fmt::format("{} is linked into it statically; link to the shared library instead",
                                             adapter.loading == Adapter::Loading::Starpu ? "StarPU" : adapter.runtime);
        if (survey.obstacles.empty() || survey.obstacles.back() != text) survey.obstacles.push_back(text);
        return;
    }
    if (!adapter.is_for(libraries)) return;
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
    std::vector<std::string> symbols;
    for (const Adapter& adapter : known_adapters()) symbols.emplace_back(adapter.defining_symbol);
    const std::optional<symbols::ElfFacts> elf = symbols::inspect_elf(path, symbols);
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
            "it is statically linked, so nothing can be preloaded into it; link it without -static");
        return survey;
    }
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && (((status.st_mode & S_ISUID) != 0 && status.st_uid != geteuid()) ||
                                             ((status.st_mode & S_ISGID) != 0 && status.st_gid != getegid()))) {
        survey.obstacles.emplace_back(
            "it is set-user-ID or set-group-ID, so the loader ignores LD_PRELOAD; run a plain copy of it");
    }
    const std::vector<std::string> libraries = loaded_libraries(path, elf->needed);
    for (const Adapter& adapter : known_adapters()) check_adapter(adapter, *elf, libraries, survey);
    if (any_starts_with(libraries, "libstarpu-") && !any_starts_with(libraries, "libstarpu-1.3.") &&
        !any_starts_with(libraries, "libstarpu-1.4.")) {
        survey.obstacles.emplace_back(
            "its StarPU is neither 1.3 nor 1.4, the versions that taskscope has adapters for");
    }
    return survey;
}

std::vector<std::string> explain_silence(const std::string& path) {
    ProgramSurvey survey = survey_program(path);
    for (std::string& obstacle : survey.obstacles) obstacle = fmt::format("{}: {}", path, obstacle);
    if (!survey.obstacles.empty()) return survey.obstacles;
    if (!survey.observable.empty()) {
        return {fmt::format("{} links to {} but started no task or parallel region; check its arguments and its output",
                            path, fmt::join(survey.observable, " and "))};
    }
    return {fmt::format(
        "{} used no task runtime (StarPU, OpenMP, PaRSEC or MPI). Was it compiled with -fopenmp? If it starts another "
        "program, try `taskscope doctor` on that one, and keep LD_PRELOAD and {} in its environment",
        path, wire::kSocketVariable)};
}

}  // namespace taskscope::launch
