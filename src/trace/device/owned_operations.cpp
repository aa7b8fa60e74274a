#include "base/text.hpp"
#include "trace/device/device_work.hpp"

namespace taskscope::device {
namespace {

// By thread and the call's start: when the event that it queried had been recorded, or nothing for any other call.
using QueriedEvents = std::map<std::pair<ThreadId, Ns>, std::optional<Ns>>;

QueriedEvents queried_events(const Log& log, const Column<LabelId, Label>& labels) {
    QueriedEvents queried;
    std::map<std::uint64_t, Ns> recorded_ns;
    for_each_with_call(log, [&](const Activity& activity, const Activity* call) {
        if (call == nullptr) return;
        std::optional<Ns>& own = queried[{call->thread, call->interval.begin_ns}];
        if (activity.kind == ActivityKind::EventRecord) recorded_ns[activity.object] = call->interval.begin_ns;
        if (activity.kind == ActivityKind::EventSync && contains(labels[call->name].name, "Query") &&
            recorded_ns.contains(activity.object))
            own = recorded_ns[activity.object];
    });
    return queried;
}

// The time in which a task of the host made its launches.
struct Launching {
    TaskId task;
    Interval running;
    Interval launching;
};

// An asynchronous task launches while the one before it still runs. The runtime then records an event, and ends the
// task as soon as a query finds that event done; so the task's launches are those just before that recording.
std::vector<Launching> launching_of(ThreadId thread, ThreadFacts& facts, const Process& process,
                                    const QueriedEvents& queried) {
    std::vector<Launching> all;
    for (const StrandId strand : facts.strands.ids()) {
        const TaskId task = facts.strands.task[strand];
        if (process.tasks.kind[task] != TaskKind::Explicit) continue;
        if (all.empty() || all.back().task != task) all.push_back({task, {facts.strands.begin_ns[strand], 0}});
        all.back().running.end_ns = facts.strands.end_ns[strand];
    }
    for (const auto& [task, interval] : facts.overlapping) all.push_back({task, interval});
    for (Launching& own : all) {
        own.launching = own.running;
        const auto later = queried.upper_bound({thread, own.running.end_ns});
        if (later == queried.begin()) continue;
        const auto& [last_call, recorded_ns] = *std::prev(later);
        if (recorded_ns && last_call >= std::pair(thread, own.running.begin_ns)) own.launching.end_ns = *recorded_ns;
    }
    std::ranges::stable_sort(all, {}, [](const Launching& own) { return own.launching.end_ns; });
    for (std::size_t i = 1; i < all.size(); ++i) {
        if (all[i].launching.end_ns < all[i - 1].running.end_ns)
            all[i].launching.begin_ns = all[i - 1].launching.end_ns;
    }
    return all;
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
    const QueriedEvents queried = queried_events(log, process.labels);
    std::map<ThreadId, std::vector<Launching>> by_thread;
    std::map<TaskId, Owned> owners;
    for (const Operation& operation : schedule.operations) {
        // The runtime makes the copies, whichever task is running.
        if (operation.call == nullptr || operation.activity->kind != ActivityKind::Kernel) continue;
        const ThreadId thread = operation.call->thread;
        const Ns launched_ns = operation.call->interval.begin_ns;
        const auto [entry, added] = by_thread.try_emplace(thread);
        if (added) entry->second = launching_of(thread, threads[thread.value]->facts(), process, queried);
        const auto found = std::ranges::lower_bound(entry->second, launched_ns, {},
                                                    [](const Launching& task) { return task.launching.end_ns; });
        if (found == entry->second.end() || found->launching.begin_ns > launched_ns) continue;
        Owned& own = owners[found->task];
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
