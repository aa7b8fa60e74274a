// What a summary keeps of one process. It holds no tables, so it can pass between the members of a team.
#pragma once

#include "engine/analysis/device_profile.hpp"
#include "engine/analysis/profile.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "engine/query/open_trace.hpp"

namespace taskscope {

// Threads that take one another's place are one worker.
struct WorkerReport {
    Worker worker;
    Ns total_ns = 0;
    WorkerTime time;
    std::optional<Ns> cpu_ns;
    std::vector<std::uint32_t> affinity;

    bool is(const Worker& other) const {
        return std::tie(worker.id, worker.kind, worker.name) == std::tie(other.id, other.kind, other.name);
    }
    void add(const WorkerReport& later);
};

struct ProcessReport {
    std::size_t workers = 0;
    std::size_t model_bytes = 0;
    std::pair<Ns, bool> claim_to_be_main;
    std::uint64_t unfinished_tasks = 0;
    std::uint64_t edges = 0;
    std::uint64_t backward_edges = 0;
    PerCause<Ns> time;
    Ns runtime_calls_ns = 0;
    std::vector<WorkerReport> by_worker;
    // Without them, idle time is not explained either.
    Available<WorkAndSpan> work = Unavailable{};
    Available<AreaBound> area = Unavailable{};
    LockBound lock;
    DeviceProfile devices;

    // No schedule of its tasks, at these durations, on these workers is faster.
    Ns bound_ns() const { return std::max({work ? work->span_ns : 0, area ? area->time_ns : 0, lock.held_ns}); }
};

struct ReportedProcess {
    ProcessReport report;
    Profile profile;
    SampledProfile sampled;
};

ReportedProcess report_of(const ProcessAnalysis& analysis);

// The parcel also has the process, without its tables.
std::string pack_report(const Process& process, const ReportedProcess& reported);
ReportedProcess unpack_report(std::string parcel, Process& process);

}  // namespace taskscope
