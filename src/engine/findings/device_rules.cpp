#include "engine/findings/device_rules.hpp"

namespace taskscope {

Ns idle_within_ns(const Observations& seen, std::span<const Interval> intervals) {
    Ns idle_ns = 0;
    for (const DeviceTime& device : seen.time.devices) {
        for (const Interval& interval : intervals) {
            for (auto stretch = std::ranges::upper_bound(device.stretches, interval.begin_ns, {},
                                                         [](const DeviceStretch& own) { return own.interval.end_ns; });
                 stretch != device.stretches.end() && stretch->interval.begin_ns < interval.end_ns; ++stretch)
                idle_ns += stretch->idle ? stretch->interval.overlap_ns(interval) : 0;
        }
    }
    return idle_ns / static_cast<Ns>(std::max<std::size_t>(seen.time.devices.size(), 1));
}

const DeviceCall* call_of(const Process& process, const FullWait& wait) {
    if (wait.kind != WaitKind::Device) return nullptr;
    const ThreadId thread = process.thread_of(wait.before);
    const DeviceWait wanted{thread, wait.before.value - process.threads[thread].strands.first.value, DeviceCallId(0)};
    const BigVector<DeviceWait>& waits = process.devices.waits;
    const auto found = std::ranges::lower_bound(waits, wanted);
    return found != waits.end() && found->thread == thread ? &process.devices.calls[found->call] : nullptr;
}

}  // namespace taskscope
