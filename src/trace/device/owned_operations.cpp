#include "trace/device/device_work.hpp"

namespace taskscope::device {
namespace {

// When each task of a thread started, or went on.
using Starts = std::vector<std::pair<Ns, TaskId>>;

Starts starts_of(ThreadFacts& facts) {
    Starts starts;
    for (const StrandId strand : facts.strands.ids())
        starts.emplace_back(facts.strands.begin_ns[strand], facts.strands.task[strand]);
    for (const auto& [task, interval] : facts.overlapping) starts.emplace_back(interval.begin_ns, task);
    std::ranges::stable_sort(starts, {}, &Starts::value_type::first);
    return starts;
}

struct Owned {
    std::uint64_t kernels = 0;
    std::uint64_t time_ns = 0;
    const Activity* longest = nullptr;
};

}  // namespace

void add_operations_to_tasks(const Log& log, ProcessBuilder& builder, std::span<ThreadBuilder* const> threads) {
    Process& process = builder.process();
    const Schedule schedule = place_operations(log);
    std::map<ThreadId, Starts> starts;
    std::map<TaskId, Owned> owners;
    for (const Operation& operation : schedule.operations) {
        // The runtime makes the copies, whichever task is running.
        if (operation.call == nullptr || operation.activity->kind != ActivityKind::Kernel) continue;
        const auto [entry, added] = starts.try_emplace(operation.call->thread);
        if (added) entry->second = starts_of(threads[operation.call->thread.value]->facts());
        const auto later =
            std::ranges::upper_bound(entry->second, operation.call->interval.begin_ns, {}, &Starts::value_type::first);
        if (later == entry->second.begin() || process.tasks.kind[std::prev(later)->second] != TaskKind::Explicit)
            continue;
        Owned& own = owners[std::prev(later)->second];
        ++own.kernels;
        own.time_ns += static_cast<std::uint64_t>(operation.interval().duration_ns());
        if (own.longest == nullptr || operation.interval().duration_ns() > own.longest->interval.duration_ns())
            own.longest = operation.activity;
    }
    const ClassId owner = process.fields.add_class(
        {"GPU task",
         {{"gpu_kernel", FieldType::Text}, {"gpu_kernels", FieldType::Unsigned}, {"gpu_ns", FieldType::Unsigned}}});
    for (const auto& [task, own] : owners) {
        const std::array<FieldValue, 3> values{process.labels[own.longest->name].name, own.kernels, own.time_ns};
        process.fields.set(task, owner, values);
    }
    for (const Lane& lane : schedule.lanes) {
        ThreadBuilder& stream = builder.add_thread();
        stream.facts().thread.name = name_of(lane);
        for (const OperationId id : lane.operations) {
            const Activity& own = *schedule.operations[id].activity;
            stream.at(own.interval.begin_ns).begin_region(own.name);
            stream.at(own.interval.end_ns).end_region();
        }
    }
}

}  // namespace taskscope::device
