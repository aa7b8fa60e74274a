#include "trace/import/native/device_reader.hpp"

#include <taskscope/devices.h>

#include "base/text.hpp"
#include "trace/import/native/record_scan.hpp"

namespace taskscope::native {
namespace {

using device::ActivityKind;

constexpr const char* kUndelivered = "the program ended before CUPTI had delivered the GPU's last records";

// Their workers stand for the devices.
bool owns_devices(const Runtime& runtime) {
    return runtime.name.starts_with("StarPU") || runtime.name.starts_with("PaRSEC");
}

}  // namespace

DeviceReader::DeviceReader(const FrameFile& file, const Metadata& metadata, Process& process, Stretch& stretch) {
    // A trace is cut into pieces only before CUDA starts.
    if (stretch.after || stretch.until || !announces(file, wire::kHasDevices)) return;
    std::vector<Host> of_parts;
    of_parts.reserve(stretch.parts.size());
    for (const StreamPart& part : stretch.parts) of_parts.push_back(scan(file, metadata, part, process));
    device::screen(log_, process.health.anomalies, [&](const device::Activity& activity) {
        return fmt::format("{} at {}", process.labels[activity.name].name, format_instant(activity.interval.begin_ns));
    });
    used_ = std::ranges::any_of(log_, &device::Activity::is_operation);
    if (lacks_end() && !used_)
        process.health.warnings.emplace_back("the GPU is unseen, because " + std::string(kUndelivered));
    if (!used_) return;
    if (process.runtimes.empty()) process.runtimes.push_back({.name = std::string(kDeviceRuntime)});
    Ns delivered_ns = 0;
    for (const device::Activity& own : log_)
        delivered_ns = std::max(delivered_ns, own.is_operation() ? own.interval.begin_ns : 0);
    if (lacks_end()) process.health.note_gap(delivered_ns, kUndelivered);
    choose_hosts(std::move(of_parts), process, stretch);
}

DeviceReader::Host DeviceReader::scan(const FrameFile& file, const Metadata& metadata, const StreamPart& part,
                                      Process& process) {
    Host host;
    scan_records(file, part.frames, [&](const wire::Record& record, wire::Tick /*tick*/) {
        if (record.type == wire::RecordType::ThreadBegin)
            host = {record.payload[0], record.payload[1] != 0, host.has_other_records};
        if (const auto activity = wire::extension<wire::DeviceActivity>(record)) {
            add(*activity, metadata, process);
        } else {
            host.has_other_records |= !comes_with_any_thread(record);
        }
        return true;
    });
    return host;
}

void DeviceReader::add(const wire::DeviceActivity& record, const Metadata& metadata, Process& process) {
    const wire::Word kind = record.activity & 0xFF;
    const wire::Word flags = record.activity >> 8;
    const Interval interval{metadata.clock.time_ns(record.begin), metadata.clock.time_ns(record.end)};
    Health& health = process.health;
    started_ |= kind == TASKSCOPE_DEVICE_START;
    if (kind == TASKSCOPE_DEVICE_END || kind == TASKSCOPE_DEVICE_BREAK) {
        ended_ = true;
        if (record.bytes > 0) health.note_gap(0, count_of(record.bytes, "record") + " of the GPU were dropped");
        if (kind == TASKSCOPE_DEVICE_BREAK) health.note_gap(interval.begin_ns, "the program took CUPTI over");
    }
    if (kind > TASKSCOPE_DEVICE_GRAPH_CLONE) return;
    // A forced flush delivers what has not ended, without its times.
    constexpr Ns kLatestAfterEndNs = 1'000'000'000;
    const bool is_timed = kind <= TASKSCOPE_DEVICE_MEMSET;
    if (is_timed && (record.begin < metadata.clock.origin || record.end < record.begin ||
                     (metadata.ending && interval.end_ns > metadata.ending->time_ns + kLatestAfterEndNs))) {
        return health.anomalies.note(AnomalyKind::Repaired, "GPU records without a time within the run; set aside",
                                     [&] { return process.labels[metadata.label(record.name)].name; });
    }
    log_.push_back({.kind = static_cast<ActivityKind>(kind),
                    .direction = (flags & TASKSCOPE_COPY_TO_DEVICE) != 0 ? Direction::ToDevice
                                 : (flags & TASKSCOPE_COPY_TO_HOST) != 0 ? Direction::ToHost
                                                                         : Direction::OnDevice,
                    .pageable = (flags & TASKSCOPE_COPY_PAGEABLE) != 0,
                    .name = metadata.label(record.name),
                    .interval = is_timed ? interval : Interval(),
                    .correlation = record.correlation,
                    .thread = ThreadId(record.thread),
                    .device = record.device,
                    .stream = {record.context, record.stream},
                    .bytes = record.bytes,
                    .object = record.object,
                    .other = kind >= TASKSCOPE_DEVICE_GRAPH_EDGE ? record.other : 0});
}

// Also puts each call's thread in the place of its id. The calls of a thread that launches nothing are left out.
void DeviceReader::choose_hosts(std::vector<Host> of_parts, const Process& process, Stretch& stretch) {
    std::map<std::uint32_t, Ns> launching;  // and its first call
    device::for_each_with_call(log_, [&](const device::Activity& activity, const device::Activity* call) {
        if (activity.is_operation() && call != nullptr)
            launching.try_emplace(call->thread.value, call->interval.begin_ns);
    });
    std::vector<StreamPart> kept;
    std::map<std::uint32_t, ThreadId> thread_of;
    const auto add_host = [&](const Host& host) {
        thread_of.try_emplace(host.system_id, ThreadId(hosts_.size()));
        hosts_.push_back(host);
    };
    for (std::size_t i = 0; i < of_parts.size(); ++i) {
        if (!of_parts[i].has_other_records && !of_parts[i].main && !launching.contains(of_parts[i].system_id)) continue;
        kept.push_back(std::move(stretch.parts[i]));
        add_host(of_parts[i]);
    }
    stretch.parts = std::move(kept);
    part_count_ = hosts_.size();
    if (std::ranges::none_of(hosts_, &Host::main)) add_host({static_cast<std::uint32_t>(process.system_id), true});
    for (const auto& [system_id, first_ns] : launching) {
        if (!thread_of.contains(system_id)) add_host({system_id, false, false, first_ns});
    }
    std::erase_if(log_, [&](const device::Activity& own) {
        return own.kind == ActivityKind::Call && !thread_of.contains(own.thread.value);
    });
    for (device::Activity& activity : log_)
        activity.thread = activity.kind == ActivityKind::Call ? thread_of[activity.thread.value] : ThreadId();
}

void DeviceReader::write_scripts(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads) {
    if (!used_) return;
    builders_.assign(threads.begin(), threads.end());
    for (const Host& host : std::span(hosts_).subspan(part_count_)) {
        builders_.push_back(&builder.add_thread());
        builders_.back()->at(host.first_call_ns).begin_thread(host.system_id, host.main);
    }
    const Process& process = builder.process();
    if (std::ranges::any_of(process.runtimes, owns_devices)) return;
    const ThreadId main(static_cast<std::size_t>(std::ranges::find_if(hosts_, &Host::main) - hosts_.begin()));
    work_.emplace(std::move(log_), builder,
                  device::DeviceWork::Options{
                      .main = main, .calls_are_regions = true, .infers_hand_overs = devices_are_workers(process)});
    // A thread that is handed its first turn does not start at a time of its own.
    for (std::size_t i = 0; i < part_count_; ++i) {
        ThreadScript* script = script_of(i);
        if (script == nullptr || script->steps.empty() || script->steps.front().time_ns > 0) continue;
        threads[i]->begin_thread(hosts_[i].system_id, hosts_[i].main);
        script->play_until(0, *threads[i]);
    }
}

void DeviceReader::finish(ProcessBuilder& builder) {
    if (!used_) return;
    if (!work_) return device::add_operations_to_tasks(log_, builder, builders_);
    for (std::size_t i = part_count_; i < builders_.size(); ++i) {
        if (ThreadScript* script = script_of(i)) script->play_until(kNever, *builders_[i]);
    }
    work_->add_streams();
}

}  // namespace taskscope::native
