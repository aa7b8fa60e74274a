#include "engine/analysis/places.hpp"

#include "engine/analysis/worker_activity.hpp"

namespace taskscope {
namespace {

// The innermost of those that take most of the strand.
const Region* region_around(const Thread& thread, const Interval& interval) {
    const Region* innermost = nullptr;
    for (const Region& region : thread.regions) {
        if (region.interval.begin_ns >= interval.end_ns) break;
        if (2 * region.interval.overlap_ns(interval) > interval.duration_ns()) innermost = &region;
    }
    return innermost;
}

}  // namespace

LabelId place_of(const Process& process, const Thread& thread, StrandId strand) {
    const TaskId task = process.strands.task[strand];
    if (process.tasks.kind[task] != TaskKind::Thread) return process.tasks.kernel[task];
    const State* call = thread.strands.contains(strand + 1) ? last_state_before(process, thread, strand + 1) : nullptr;
    return call != nullptr ? call->site : LabelId();
}

std::string describe_place(const Process& process, StrandId strand) {
    const Thread& thread = process.threads[process.thread_of(strand)];
    const TaskId task = process.strands.task[strand];
    if (process.tasks.kind[task] == TaskKind::Member) return "the parallel region " + process.kernel_of(task).name;
    if (process.tasks.kind[task] != TaskKind::Thread) return "the kernel " + process.kernel_of(task).name;
    const Region* region = region_around(thread, process.strands.interval(strand));
    std::string code = region != nullptr ? "the region " + process.labels[region->name].name : "its own code";
    const LabelId site = place_of(process, thread, strand);
    if (!site) return code;
    const std::string& name = process.labels[site].name;
    return code + (name.starts_with("MPI_") ? " before " : " before the MPI call in ") + name;
}

}  // namespace taskscope
