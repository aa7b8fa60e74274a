#include "inproc/recorder/kernel_events.hpp"

#include <sys/resource.h>
#include <taskscope/monitor.h>
#include <algorithm>

#include "inproc/wire/clock.hpp"

namespace taskscope::recorder {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::any_of(names.begin(), names.end(), [&](std::string_view other) { return same_letters(name, other); });
}

// "cs" for "perf::cs:u=1". Empty for an event of another source.
std::string_view perf_event_of(std::string_view name) {
    if (const std::size_t colons = name.rfind("::"); colons != std::string_view::npos) {
        if (!is_one_of({name.data(), colons}, {"perf", "perf_event:::perf"})) return {};
        name.remove_prefix(colons + 2);
    }
    return {name.data(), std::min(name.size(), name.find(':'))};
}

bool counts_switches(std::string_view event) {
    return is_one_of(event, {"CS", "CONTEXT-SWITCHES", "PERF_COUNT_SW_CONTEXT_SWITCHES"});
}

}  // namespace

bool same_letters(std::string_view a, std::string_view b) {
    const auto upper = [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; };
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](char x, char y) { return upper(x) == upper(y); });
}

std::string_view event_inside_kernel(std::string_view name) {
    const std::string_view event = perf_event_of(name);
    const bool inside =
        counts_switches(event) || is_one_of(event, {"MIGRATIONS", "CPU-MIGRATIONS", "PERF_COUNT_SW_CPU_MIGRATIONS",
                                                    "CGROUP-SWITCHES", "PERF_COUNT_SW_CGROUP_SWITCHES"});
    return inside ? event : std::string_view();
}

std::int64_t read_kernel_event(std::string_view name) {
    const std::string_view event = perf_event_of(name);
    if (is_one_of(event, {"TASK-CLOCK", "CPU-CLOCK"})) return static_cast<std::int64_t>(wire::thread_cpu_ns());
    rusage usage{};
    if (event.empty() || getrusage(RUSAGE_THREAD, &usage) != 0) return TASKSCOPE_UNAVAILABLE;
    if (is_one_of(event, {"PAGE-FAULTS", "FAULTS"})) return usage.ru_minflt + usage.ru_majflt;
    if (same_letters(event, "MINOR-FAULTS")) return usage.ru_minflt;
    if (same_letters(event, "MAJOR-FAULTS")) return usage.ru_majflt;
    return counts_switches(event) ? usage.ru_nvcsw + usage.ru_nivcsw : TASKSCOPE_UNAVAILABLE;
}

}  // namespace taskscope::recorder
