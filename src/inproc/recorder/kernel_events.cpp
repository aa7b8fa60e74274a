#include "inproc/recorder/kernel_events.hpp"

#include <sys/resource.h>
#include <taskscope/monitor.h>

#include "inproc/wire/clock.hpp"

namespace taskscope::recorder {

std::int64_t read_kernel_event(std::string_view name) {
    if (name == "perf::TASK-CLOCK" || name == "perf::CPU-CLOCK")
        return static_cast<std::int64_t>(wire::thread_cpu_ns());
    rusage usage{};
    if (!name.starts_with("perf::") || getrusage(RUSAGE_THREAD, &usage) != 0) return TASKSCOPE_UNAVAILABLE;
    if (name == "perf::PAGE-FAULTS" || name == "perf::FAULTS") return usage.ru_minflt + usage.ru_majflt;
    if (name == "perf::MINOR-FAULTS") return usage.ru_minflt;
    if (name == "perf::MAJOR-FAULTS") return usage.ru_majflt;
    if (name == "perf::CONTEXT-SWITCHES" || name == "perf::CS") return usage.ru_nvcsw + usage.ru_nivcsw;
    return TASKSCOPE_UNAVAILABLE;
}

}  // namespace taskscope::recorder
