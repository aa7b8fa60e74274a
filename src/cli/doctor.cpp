#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cli/common.hpp"
#include "inproc/wire/clock.hpp"
#include "inproc/wire/settings.hpp"
#include "present/export/otf2/writer.hpp"
#include "record/launch/child.hpp"
#include "record/launch/cuda_survey.hpp"
#include "record/launch/installation.hpp"
#include "record/launch/pool_listener.hpp"
#include "record/launch/program_survey.hpp"

namespace taskscope::cli {
namespace {

enum class Outcome : std::uint8_t { Fine, Limited, Broken };

class Checklist {
public:
    void add(Outcome outcome, std::string_view subject, const std::string& text) {
        constexpr std::array kMarks{"ok  ", "note", "FAIL"};
        constexpr std::array kStyles{Style::Plain, Style::Warning, Style::Bad};
        const auto index = static_cast<std::size_t>(outcome);
        page_.paragraph(fmt::format("{}  {:<19}", kMarks[index], subject), text, kStyles[index]);
        broken_ = broken_ || outcome == Outcome::Broken;
    }

    int finish() const {
        print(page_.text());
        return broken_ ? 1 : 0;
    }

private:
    Page page_{Terminal::of(STDOUT_FILENO)};
    bool broken_ = false;
};

// MPI's wrappers are built once for each implementation.
std::string variants_of(const launch::Adapter& adapter) {
    if (adapter.runtime != "MPI") return "";
    std::vector<std::string_view> built;
    for (const auto& [name, file] :
         {std::pair("Open MPI", "libtaskscope-mpi-openmpi.so"), std::pair("MPICH", "libtaskscope-mpi-mpich.so")}) {
        if (std::filesystem::exists(launch::library_directory() / file)) built.emplace_back(name);
    }
    return fmt::format(", with {}{}", fmt::join(built, " or "),
                       built.size() < 2 ? "; docs/mpi.md tells how to build for another" : "");
}

void check_installation(Checklist& list) {
    const bool found = std::filesystem::exists(launch::recorder_path());
    list.add(found ? Outcome::Fine : Outcome::Broken, "recorder",
             launch::recorder_path().string() + (found ? "" : " is missing; rebuild taskscope"));
    for (const launch::Adapter& adapter : launch::known_adapters()) {
        list.add(adapter.installed() ? Outcome::Fine : Outcome::Limited, adapter.runtime,
                 adapter.installed() ? "can be observed" + variants_of(adapter) : "no adapter; " + adapter.remedy());
    }
}

// The recorder opens it by the same names, inside the program.
bool has_papi() {
    return std::any_of(std::begin(wire::kPapiLibraries), std::end(wire::kPapiLibraries),
                       [](const char* name) { return dlopen(name, RTLD_LAZY) != nullptr; });
}

void check_libraries(Checklist& list) {
    const bool otf2 = exporting::can_write_otf2();
    list.add(otf2 ? Outcome::Fine : Outcome::Limited, "OTF2",
             otf2 ? "can be read and written" : std::string(exporting::kOtf2Missing));
    const launch::CudaSurvey cuda = launch::survey_cuda();
    list.add(cuda.observable ? Outcome::Fine : Outcome::Limited, "CUDA", cuda.text);
    const bool papi = has_papi();
    list.add(papi ? Outcome::Fine : Outcome::Limited, "PAPI",
             papi ? "its library loads, so events can be counted"
                  : "no libpapi.so loads, so no events can be counted; install libpapi7.0, or put your site's PAPI in "
                    "LD_LIBRARY_PATH. No rebuild is needed");
}

void check_machine(Checklist& list) {
    const bool fast_clock = wire::best_clock() == wire::ClockKind::CycleCounter;
    list.add(fast_clock ? Outcome::Fine : Outcome::Limited, "clock",
             fast_clock ? "the cycle counter"
                        : "the kernel does not use the cycle counter, so clock_gettime is read: each event costs more");
    const bool schedstat = access("/proc/self/schedstat", R_OK) == 0;
    list.add(schedstat ? Outcome::Fine : Outcome::Limited, "cores",
             count_of(usable_cores(), "core") +
                 (schedstat ? "" : "; without /proc/self/schedstat, oversubscription cannot be detected"));
    try {
        const launch::PoolListener listener;
        list.add(Outcome::Fine, "socket",
                 "can be created in " + listener.socket_path().parent_path().parent_path().string());
    } catch (const InputError& error) {
        list.add(Outcome::Broken, "socket", error.what());
    }
    const bool writable = access(".", W_OK) == 0;
    list.add(writable ? Outcome::Fine : Outcome::Limited, "output",
             writable ? "the current directory is writable" : "the current directory is not writable; use run -o");
}

void check_program(Checklist& list, const std::string& name) {
    std::string path;
    try {
        path = launch::find_program(name);
    } catch (const launch::CannotRun& error) {
        return list.add(Outcome::Broken, "program", error.what());
    }
    const launch::ProgramSurvey survey = launch::survey_program(path);
    for (const std::string& obstacle : survey.obstacles)
        list.add(Outcome::Broken, "program", fmt::format("{}: {}", path, obstacle));
    for (const std::string& note : survey.notes)
        list.add(Outcome::Limited, "program", fmt::format("{}: {}", path, note));
    if (!survey.observable.empty()) {
        list.add(Outcome::Fine, "program", fmt::format("{} uses {}", path, fmt::join(survey.observable, " and ")));
    } else if (survey.script) {
        list.add(Outcome::Limited, "program",
                 path + " is a script; `run` follows it into the programs that it starts, and doctor can check those");
    } else if (survey.obstacles.empty() && survey.notes.empty()) {
        list.add(Outcome::Limited, "program",
                 path +
                     " links to no task runtime, so its threads will be its workers. Was it compiled with -fopenmp? A "
                     "runtime that it loads or starts later is still observed");
    }
}

int run(const std::optional<std::string>& program) {
    Checklist list;
    check_installation(list);
    check_libraries(list);
    check_machine(list);
    if (program) check_program(list, *program);
    return list.finish();
}

}  // namespace

Command doctor_command() {
    return {"doctor", "What can be observed here, and what to do if something cannot", [](Options& options) {
                auto program = std::make_shared<std::optional<std::string>>();
                options.optional("PROGRAM", "", *program, "Also check this program, without running it");
                return [program] { return run(*program); };
            }};
}

}  // namespace taskscope::cli
