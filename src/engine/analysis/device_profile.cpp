#include "engine/analysis/device_profile.hpp"

#include <map>
#include <set>

namespace taskscope {
namespace {

// The stretches in which each region of a thread is the innermost, in order.
std::vector<std::pair<Interval, LabelId>> innermost_regions_of(const Thread& thread) {
    std::vector<std::pair<Interval, LabelId>> pieces;
    std::vector<const Region*> open;
    Ns now_ns = 0;
    const auto pass = [&](Ns until_ns) {
        for (; !open.empty(); open.pop_back()) {
            const Ns end_ns = std::min(until_ns, open.back()->interval.end_ns);
            if (end_ns > now_ns) pieces.push_back({{std::exchange(now_ns, end_ns), end_ns}, open.back()->name});
            if (open.back()->interval.end_ns > until_ns) break;
        }
        now_ns = std::max(now_ns, until_ns);
    };
    for (const Region& region : thread.regions) {
        pass(region.interval.begin_ns);
        open.push_back(&region);
    }
    pass(kNever);
    return pieces;
}

std::vector<std::pair<std::string, Ns>> what_the_host_did(const Process& process, const DeviceTime& time) {
    constexpr std::size_t kMostNames = 20;
    std::map<ThreadId, std::vector<std::pair<Interval, LabelId>>> regions;
    std::map<LabelId, Ns> by_label_ns;
    for (const DeviceStretch& stretch : time.stretches) {
        if (!stretch.host) continue;
        const auto [entry, added] = regions.try_emplace(stretch.host);
        if (added) entry->second = innermost_regions_of(process.threads[stretch.host]);
        Ns outside_ns = stretch.interval.duration_ns();
        for (auto piece = std::ranges::upper_bound(entry->second, stretch.interval.begin_ns, {},
                                                   [](const auto& own) { return own.first.end_ns; });
             piece != entry->second.end() && piece->first.begin_ns < stretch.interval.end_ns; ++piece) {
            by_label_ns[piece->second] += piece->first.overlap_ns(stretch.interval);
            outside_ns -= piece->first.overlap_ns(stretch.interval);
        }
        if (outside_ns > 0) by_label_ns[LabelId()] += outside_ns;
    }
    std::vector<std::pair<std::string, Ns>> ranked;
    ranked.reserve(by_label_ns.size());
    for (const auto& [label, time_ns] : by_label_ns)
        ranked.emplace_back(label ? process.labels[label].name : "", time_ns);
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    ranked.resize(std::min(ranked.size(), kMostNames));
    return ranked;
}

}  // namespace

DeviceProfile device_profile_of(const Process& process, std::span<const DeviceTime> times) {
    DeviceProfile profile{{}, process.devices.stream_waits, process.devices.inferred_edges};
    for (const DeviceTime& time : times) {
        profile.devices.push_back({.device = time.device,
                                   .time = time.total,
                                   .busy_ns = time.total.sum() - time.idle.sum(),
                                   .host_ns = what_the_host_did(process, time)});
    }
    std::set<ThreadId> streams;
    for (const DeviceOperation& operation : process.devices.operations) {
        if (!process.tasks.counted(operation.task)) continue;
        DeviceTotals& own =
            *std::ranges::lower_bound(profile.devices, device_of(process, operation), {}, &DeviceTotals::device);
        if (process.threads[operation.stream].worker.value().slot == 0 && streams.insert(operation.stream).second)
            ++own.streams;
        ++(operation.kind == OperationKind::Copy     ? own.copies
           : operation.kind == OperationKind::Memset ? own.memsets
                                                     : own.kernels);
        own.copied_bytes += operation.kind == OperationKind::Copy ? operation.bytes : 0;
    }
    return profile;
}

}  // namespace taskscope
