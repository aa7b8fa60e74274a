#include "record/launch/process_facts.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

#include "base/control_groups.hpp"
#include "base/masking.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "inproc/wire/definitions.hpp"
#include "inproc/wire/device_records.hpp"
#include "inproc/wire/loop_records.hpp"
#include "record/launch/cuda_survey.hpp"

namespace taskscope::launch {
namespace {

// Traces get shared, and an environment holds secrets: only settings of runtimes and libraries are kept.
constexpr std::array<std::string_view, 11> kKeptPrefixes{"STARPU_", "OMP_",    "GOMP_",  "KMP_",    "OPENBLAS_", "MKL_",
                                                         "BLIS_",   "PLASMA_", "QUARK_", "PARSEC_", "MALLOC_"};
constexpr std::array<std::string_view, 4> kRankVariables{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                                         "SLURM_PROCID"};

std::vector<std::string> fields_of(std::istream&& file, char separator) {
    std::vector<std::string> fields;
    for (std::string field; std::getline(file, field, separator);) fields.push_back(field);
    return fields;
}

std::vector<std::string> read_fields(const std::string& path, char separator) {
    return fields_of(std::ifstream(path), separator);
}

std::string processor_model() {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);) {
        const std::size_t colon = line.find(": ");
        if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
    }
    return {};
}

// One boot of one host; a time namespace shifts the clock, and so is a domain of its own.
std::string clock_domain() {
    const std::vector<std::string> boot_id = read_fields("/proc/sys/kernel/random/boot_id", '\n');
    std::ifstream offsets("/proc/self/timens_offsets");
    std::string clock;
    long long seconds = 0;
    long long nanoseconds = 0;
    offsets >> clock >> seconds >> nanoseconds;
    const std::string shift = seconds != 0 || nanoseconds != 0 ? fmt::format(" {:+}s {}ns", seconds, nanoseconds) : "";
    return (boot_id.empty() ? host_name() : boot_id.front()) + shift;
}

// What the process could have, were it not bound.
std::size_t unbound_cores() {
    cpu_set_t all;
    std::memset(&all, 0xFF, sizeof all);
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0 || sched_setaffinity(0, sizeof all, &all) != 0)
        return usable_cores();
    const std::size_t cores = usable_cores();
    sched_setaffinity(0, sizeof own, &own);
    return cores;
}

void add_environment(TraceFile& file, const std::vector<std::string>& environment) {
    for (const std::string& setting : recorded_settings(environment)) file.add_property("environment", setting);
    for (const std::string_view variable : kRankVariables) {
        for (const std::string& setting : environment) {
            if (setting.starts_with(fmt::format("{}=", variable)))
                return file.add_property("rank", setting.substr(variable.size() + 1));
        }
    }
}

}  // namespace

void add_process_facts(TraceFile& file, int pid, const std::vector<std::string>& command, const std::optional<Job>& job,
                       const std::string& at_load) {
    const std::vector<std::string> arguments = at_load.empty() ? read_fields(fmt::format("/proc/{}/cmdline", pid), '\0')
                                                               : fields_of(std::istringstream(at_load), '\0');
    file.add_property("command", shell_words(masked_arguments(arguments.empty() ? command : arguments)));
    file.add_property("host", host_name());
    static const std::string domain = clock_domain();
    file.add_property("clock_domain", domain);
    if (job) {
        file.add_property("job", job->id);
        if (job->size) file.add_property("ranks", std::to_string(*job->size));
        file.add_property("rank", std::to_string(job->rank));
    }
    static const std::string processor = processor_model();
    file.add_property("processor", processor);
    file.add_property("cores", std::to_string(usable_cores()));
    static const std::size_t unbound = unbound_cores();
    file.add_property("unbound_cores", std::to_string(unbound));
    static const std::optional<double> quota = cpu_quota();
    if (quota) file.add_property("cpu_quota_percent", std::to_string(std::lround(100 * *quota)));
    const std::vector<std::string> environment = read_fields(fmt::format("/proc/{}/environ", pid), '\0');
    add_environment(file, environment.empty() ? read_fields("/proc/self/environ", '\0') : environment);
}

void add_device_facts(TraceFile& file, std::span<const wire::Word> definitions) {
    wire::RecordCursor cursor(definitions, 0);
    for (wire::Record record; cursor.next(record);) {
        if (!record.is(wire::kHasDevices)) continue;
        static const double rate = gpu_link_bytes_per_s();
        if (rate > 0) file.add_property("gpu_link_bytes_per_s", std::to_string(std::llround(rate)));
        return;
    }
}

std::vector<std::string> recorded_settings(const std::vector<std::string>& environment) {
    std::vector<std::string> kept;
    for (const std::string& setting : environment) {
        const auto starts = [&](std::string_view prefix) { return setting.starts_with(prefix); };
        if (std::any_of(kKeptPrefixes.begin(), kKeptPrefixes.end(), starts) && !starts("OMP_TOOL_LIBRARIES="))
            kept.push_back(masked_setting(setting));
    }
    return kept;
}

std::size_t peak_resident_bytes(int pid) {
    std::ifstream status(fmt::format("/proc/{}/status", pid));
    std::size_t kib = 0;
    for (std::string word; kib == 0 && status >> word;) {
        if (word == "VmHWM:") status >> kib;
    }
    return kib << 10;
}

std::size_t peak_resident_bytes_of_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<std::size_t>(usage.ru_maxrss) << 10;
}

void add_symbols(TraceFile& file, std::span<const wire::Word> definitions, symbols::SymbolCache& cache) {
    std::map<wire::Word, std::shared_ptr<symbols::ModuleSymbols>> modules;
    wire::RecordCursor cursor(definitions, 0);
    for (wire::Record record; cursor.next(record);) {
        if (record.type == wire::RecordType::Module) {
            const auto module = wire::ModuleDefinition::from(record);
            modules.try_emplace(record.argument, cache.of(std::string(module.path), std::string(module.build_id)));
        }
        if (record.type != wire::RecordType::Name) continue;
        const auto name = wire::NameDefinition::from(record);
        const auto function = modules.find(name.function.module);
        const auto site = modules.find(name.site.module);
        if (function == modules.end() && site == modules.end()) continue;
        if (name.text == wire::kCallerText && function != modules.end()) {
            symbols::SourcePlace caller = function->second->inliner_of_call(name.function.offset);
            if (caller.file.empty() && site != modules.end())
                caller = site->second->call_returning_to(name.site.offset);
            file.add_symbol(record.argument, {}, caller);
            continue;
        }
        file.add_symbol(
            record.argument,
            function != modules.end() ? function->second->function_at(name.function.offset) : symbols::SourcePlace{},
            site != modules.end() ? site->second->call_returning_to(name.site.offset) : symbols::SourcePlace{});
    }
}

}  // namespace taskscope::launch
