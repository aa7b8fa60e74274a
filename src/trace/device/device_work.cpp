#include "trace/device/device_work.hpp"

#include <fmt/core.h>
#include <utility>

#include "base/text.hpp"

namespace taskscope::device {
namespace {

using StepKind = ThreadScript::Step::Kind;

OperationKind kind_of(const Activity& activity, const std::string& name) {
    if (activity.kind != ActivityKind::Kernel)
        return activity.kind == ActivityKind::Copy ? OperationKind::Copy : OperationKind::Memset;
    return name.starts_with("nccl") || name.starts_with("void nccl") ? OperationKind::Collective
                                                                     : OperationKind::Kernel;
}

// The calls that one thread made in a row, while no other launched or waited.
struct Turn {
    ThreadId thread;
    Interval interval;
    std::size_t launches = 0;
};

std::vector<Turn> turns_of(const BigVector<HostCall>& calls, const std::map<ThreadId, ThreadScript>& scripts) {
    std::vector<Turn> turns;
    for (const HostCall& call : calls) {
        const Activity& own = *call.activity;
        if (!call.matters() || !scripts.contains(own.thread)) continue;
        if (turns.empty() || turns.back().thread != own.thread) turns.push_back({own.thread, own.interval});
        turns.back().interval.end_ns = std::max(turns.back().interval.end_ns, own.interval.end_ns);
        turns.back().launches += call.launched.size();
    }
    return turns;
}

}  // namespace

std::string name_of(const Lane& lane) {
    return fmt::format("GPU {} stream {}{}", lane.device, lane.stream.stream,
                       lane.row > 0 ? fmt::format(" +{}", lane.row) : "");
}

DeviceWork::DeviceWork(Log log, ProcessBuilder& builder, const Options& options)
    : log_(std::move(log)), builder_(builder), schedule_(place_operations(log_)) {
    order_operations(log_, builder.process().labels, schedule_);
    first_task_ = builder.add_tasks(schedule_.operations.size());
    scripts_[options.main];
    for (const HostCall& call : schedule_.calls) {
        if (!call.launched.empty()) scripts_[call.activity->thread];
    }
    write_calls(options);
    if (options.infers_hand_overs) write_hand_overs(options.main);
    write_last_wait(options);
    for (auto& [thread, script] : scripts_) script.sort();
    // An imported trace may begin after some launches; a recorded one has them all.
    const auto unseen = std::ranges::count(schedule_.operations, nullptr, &Operation::call);
    if (options.calls_are_regions && unseen > 0) {
        builder.process().health.warnings.push_back(fmt::format(
            "CUPTI did not tell which call launched {}, so the idle time before is unknown, and gains may be too low",
            count_of(static_cast<std::uint64_t>(unseen), "GPU operation")));
    }
}

ThreadScript* DeviceWork::script_of(ThreadId thread) {
    const auto found = scripts_.find(thread);
    return found != scripts_.end() ? &found->second : nullptr;
}

void DeviceWork::write_calls(const Options& options) {
    for (const HostCall& call : schedule_.calls) {
        const DeviceCallId id_of_call(static_cast<std::size_t>(&call - schedule_.calls.data()));
        ThreadScript* script = script_of(call.activity->thread);
        if (script == nullptr) continue;
        std::vector<ThreadScript::Step>& steps = script->steps;
        const auto write_wait = [&](const HostWait& wait) {
            if (wait.awaited.empty()) return;
            steps.push_back({wait.interval.begin_ns, StepKind::BeginDeviceWait, {}, {}, id_of_call});
            for (const OperationId id : wait.awaited)
                steps.push_back({wait.interval.begin_ns, StepKind::WaitFor, task_of(id)});
            steps.push_back({wait.interval.end_ns, StepKind::EndWait});
        };
        const Interval& whole = call.activity->interval;
        if (options.calls_are_regions)
            steps.push_back({whole.begin_ns, StepKind::Region, {}, call.activity->name, {}, whole.end_ns});
        write_wait(call.before);
        for (const OperationId id : call.launched) {
            const Activity& own = *schedule_.operations[id].activity;
            steps.push_back({std::clamp(own.interval.begin_ns, whole.begin_ns, whole.end_ns), StepKind::Launch,
                             task_of(id), own.name});
        }
        write_wait(call.after);
    }
}

// Threads that launch in turns, as PyTorch's main thread and that of its backward pass do, wait for one another.
// Otherwise each one's pauses would count as work, and no change to the other could shorten the run.
void DeviceWork::write_hand_overs(ThreadId main) {
    constexpr std::size_t kLeastLaunches = 4;
    const std::vector<Turn> turns = turns_of(schedule_.calls, scripts_);
    std::map<ThreadId, Ns> free_since_ns;
    for (std::size_t i = 0; i < turns.size(); ++i) {
        const Turn& own = turns[i];
        const Ns free_ns = std::exchange(free_since_ns[own.thread], own.interval.end_ns);
        const bool is_handed_back = own.thread == main && i >= 2 && turns[i - 2].thread == main;
        if (i == 0 || std::min(turns[is_handed_back && own.launches < kLeastLaunches ? i - 2 : i].launches,
                               turns[i - 1].launches) < kLeastLaunches)
            continue;
        const Ns handed_ns = turns[i - 1].interval.end_ns;
        if (handed_ns <= free_ns || handed_ns >= own.interval.begin_ns) continue;
        const TaskId baton = builder_.add_tasks(1);
        scripts_[turns[i - 1].thread].steps.push_back({handed_ns, StepKind::Submit, baton});
        scripts_[own.thread].steps.push_back({free_ns, StepKind::BeginWait});
        scripts_[own.thread].steps.push_back({handed_ns, StepKind::EndWait, baton});
    }
    for (const auto& [thread, free_ns] : free_since_ns) {
        if (thread != main) scripts_[thread].steps.push_back({free_ns, StepKind::BeginWait});
    }
}

// Where the trace goes on for the device's sake alone, the host is not what ends it.
void DeviceWork::write_last_wait(const Options& options) {
    std::vector<ThreadScript::Step>& steps = scripts_[options.main].steps;
    Ns seen_ns = options.main_seen_until_ns;
    for (const ThreadScript::Step& step : steps) seen_ns = std::max(seen_ns, step.time_ns);
    Ns end_ns = seen_ns;
    for (const Operation& operation : schedule_.operations) end_ns = std::max(end_ns, operation.interval().end_ns);
    if (end_ns == seen_ns) return;
    steps.push_back({seen_ns, StepKind::BeginWait});
    for (const Lane& lane : schedule_.lanes)
        steps.push_back({seen_ns, StepKind::WaitFor, task_of(lane.operations.back())});
    steps.push_back({end_ns, StepKind::EndWait});
}

void DeviceWork::add_stream(const Lane& lane, std::uint32_t number) {
    Process& process = builder_.process();
    ThreadBuilder& stream = builder_.add_thread();
    stream.facts().thread.name = name_of(lane);
    stream.begin_worker({.id = number,
                         .name = name_of(lane),
                         .kind = "gpu",
                         .dedicated = true,
                         .slot = lane.row,
                         .device = lane.device});
    for (const OperationId id : lane.operations) {
        const Operation& operation = schedule_.operations[id];
        const Activity& own = *operation.activity;
        const TaskId task = task_of(id);
        for (const OperationId other : operation.predecessors) stream.facts().depends.push_back({task, task_of(other)});
        process.tasks.kind[task] = TaskKind::Explicit;
        process.tasks.kernel.plain()[task] = own.name;
        stream.at(own.interval.begin_ns).begin_task(task);
        // Its time is the network's, and that of the other ranks.
        const bool communicates = kind_of(own, process.labels[own.name].name) == OperationKind::Collective;
        if (communicates) {
            process.communication.observed = true;
            stream.begin_region(own.name);
            stream.begin_state(StateKind::Communicating);
            stream.at(own.interval.end_ns).end_state();
            stream.end_region();
        }
        stream.at(own.interval.end_ns).end_task();
    }
}

void DeviceWork::fill_tables(ThreadId first_stream) {
    Process& process = builder_.process();
    Devices& devices = process.devices;
    std::vector<const HostCall*> calls;
    for (const HostCall& call : schedule_.calls) calls.push_back(&call);
    std::ranges::stable_sort(calls, {}, [](const HostCall* call) {
        return std::pair(call->activity->thread, call->activity->interval.begin_ns);
    });
    Column<OperationId, DeviceCallId> call_of(schedule_.operations.size());
    std::vector<DeviceCallId> kept_as(calls.size());
    for (const HostCall* call : calls) {
        const Activity& own = *call->activity;
        const bool nested = !devices.calls.empty() && devices.calls.back().thread == own.thread &&
                            devices.calls.back().interval.end_ns > own.interval.begin_ns;
        if (!nested) devices.calls.push_back({own.interval, own.thread, own.name, call->kind});
        for (const OperationId id : call->launched) call_of[id] = DeviceCallId(devices.calls.size() - 1);
        kept_as[static_cast<std::size_t>(call - schedule_.calls.data())] = DeviceCallId(devices.calls.size() - 1);
    }
    for (const auto& [thread, script] : scripts_) {
        for (const DeviceWait& wait : script.device_waits)
            devices.waits.push_back({thread, wait.strand, kept_as[wait.call.value]});
    }
    const ClassId with_bytes = process.fields.add_class({"copy", {{"bytes", FieldType::Unsigned}}});
    for (const OperationId id : schedule_.operations.ids()) {
        const Operation& operation = schedule_.operations[id];
        const Activity& own = *operation.activity;
        devices.operations.push_back({task_of(id), first_stream + operation.lane, call_of[id],
                                      kind_of(own, process.labels[own.name].name), own.direction, own.pageable,
                                      operation.in_graph, own.bytes, own.other});
        if (own.kind != ActivityKind::Kernel)
            process.fields.set(task_of(id), with_bytes, std::array{FieldValue(own.bytes)});
    }
    devices.stream_waits = schedule_.stream_waits;
    devices.inferred_edges = schedule_.inferred_edges;
}

void DeviceWork::add_streams() {
    const ThreadId first_stream(builder_.thread_count());
    std::uint32_t number = builder_.next_worker_id();
    for (const Lane& lane : schedule_.lanes) add_stream(lane, number++);
    fill_tables(first_stream);
    std::vector<std::string>& warnings = builder_.process().health.warnings;
    if (schedule_.untold_waits > 0) {
        warnings.push_back(
            fmt::format("the trace does not say which streams were joined by {} for an event; PyTorch's "
                        "profiler tells with enable_cuda_sync_events",
                        count_of(schedule_.untold_waits, "wait")));
    }
    if (schedule_.inferred_edges > 0) {
        warnings.push_back(fmt::format("{} inferred from times: a GPU operation began late, just as another had ended",
                                       count_of(schedule_.inferred_edges, "edge")));
    }
}

}  // namespace taskscope::device
