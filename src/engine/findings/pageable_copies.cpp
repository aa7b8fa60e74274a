#include <set>

#include "base/text.hpp"
#include "engine/findings/device_rules.hpp"
#include "engine/simulate/replay.hpp"
#include "trace/model/properties.hpp"

namespace taskscope {
namespace {

// Smaller ones show the latency of a copy, and not its rate.
constexpr std::uint64_t kLeastTellingBytes = 1 << 20;
// That of PCIe 3 with 16 lanes, the slowest link still in use.
constexpr double kAssumedPinnedBytesPerNs = 12;

// 0 if the trace shows neither a pinned copy nor the link.
double pinned_bytes_per_ns(const Process& process) {
    std::uint64_t bytes = 0;
    Ns time_ns = 0;
    for (const DeviceOperation& copy : process.devices.operations) {
        if (copy.direction == Direction::OnDevice || copy.pageable || copy.bytes < kLeastTellingBytes ||
            !process.tasks.counted(copy.task))
            continue;
        bytes += copy.bytes;
        time_ns += process.own_ns(copy.task);
    }
    return time_ns > 0 ? ratio(bytes, time_ns) : number_property_of(process, "gpu_link_bytes_per_s") / 1e9;
}

}  // namespace

std::optional<Flaw> find_pageable_copies(const Observations& seen) {
    constexpr Ns kLaunchNs = 5000;
    const Process& process = seen.process;
    const double known_rate = pinned_bytes_per_ns(process);
    const double pinned_rate = known_rate > 0 ? known_rate : kAssumedPinnedBytesPerNs;
    std::vector<std::pair<StrandId, double>> factors;
    std::set<const DeviceCall*> calls;
    Heaviest<TaskId> longest;
    std::uint64_t bytes = 0;
    Ns copying_ns = 0;
    for (const DeviceOperation& copy : process.devices.operations) {
        if (!copy.pageable || copy.bytes < kLeastTellingBytes / 16 || !process.tasks.counted(copy.task)) continue;
        const Ns own_ns = process.own_ns(copy.task);
        const Ns pinned_ns = kLaunchNs + std::llrint(ratio(copy.bytes, pinned_rate));
        factors.emplace_back(process.tasks.first_strand[copy.task], std::min(1.0, ratio(pinned_ns, own_ns)));
        if (copy.call && process.devices.calls[copy.call].kind == DeviceCallKind::BlockingCopy)
            calls.insert(&process.devices.calls[copy.call]);
        longest.add(own_ns, copy.task);
        bytes += copy.bytes;
        copying_ns += own_ns;
    }
    if (factors.empty()) return std::nullopt;
    DroppedWaits joins;
    for (const FullWait& wait : seen.graph.full_waits) {
        const DeviceCall* call = call_of(process, wait);
        if (calls.contains(call) && process.labels[call->name].name.find("Async") != std::string::npos)
            joins.push_back(wait.join);
    }
    Ns held_ns = 0;
    for (const DeviceCall* call : calls) held_ns += call->interval.duration_ns();
    return Flaw{
        .title = "Copies use pageable memory",
        .evidence = fmt::format(
            "{} {} moved {} at {:.1f} GB/s, and held the host for {}. Pinned memory is taken to reach {:.1f} GB/s{}.",
            format_count(factors.size()), factors.size() == 1 ? "copy" : "copies", format_bytes(bytes),
            ratio(bytes, copying_ns), format_duration(held_ns), std::max(pinned_rate, ratio(bytes, copying_ns)),
            known_rate > 0 ? "" : "; the link is unknown, and PCIe 4 or 5 would gain more"),
        .action = "Allocate those buffers with cudaMallocHost, or pin_memory=True in PyTorch, and copy asynchronously.",
        .observed_ns = std::max(held_ns, copying_ns),
        .idealised = false,
        .min_gain = 0.02,
        .change =
            [&process, factors, calls, joins](Costs& costs) {
                for (const auto& [strand, factor] : factors) costs.work_ns.scale(strand, factor);
                for (const DeviceCall* call : calls)
                    shorten_within(process, process.threads[call->thread],
                                   {call->interval.begin_ns + kLaunchNs, call->interval.end_ns}, 1, costs);
                drop_waits(joins, costs.dropped_waits);
            },
        .tasks = longest.take(),
    };
}

}  // namespace taskscope
