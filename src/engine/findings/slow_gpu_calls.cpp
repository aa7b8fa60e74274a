#include "base/text.hpp"
#include "engine/findings/device_rules.hpp"
#include "engine/simulate/replay.hpp"

namespace taskscope {

std::optional<Flaw> find_slow_gpu_calls(const Observations& seen) {
    constexpr Ns kUsualCallNs = 200'000;
    const Process& process = seen.process;
    std::vector<const DeviceCall*> slow;
    Heaviest<Interval> longest;
    const DeviceCall* first = nullptr;
    const DeviceCall* worst = nullptr;
    Ns worst_ns = 0;
    Ns all_ns = 0;
    for (const DeviceCall& call : process.devices.calls) {
        if (first == nullptr || call.interval.begin_ns < first->interval.begin_ns) first = &call;
        if (call.kind > DeviceCallKind::Launch || call.interval.duration_ns() <= kUsualCallNs) continue;
        const Ns idle_ns = idle_within_ns(seen, {&call.interval, 1});
        if (idle_ns <= kUsualCallNs) continue;
        slow.push_back(&call);
        longest.add(idle_ns, call.interval);
        all_ns += idle_ns;
        if (idle_ns > worst_ns) worst = &call;
        worst_ns = std::max(worst_ns, idle_ns);
    }
    if (worst == nullptr) return std::nullopt;
    Ns settled_ns = 0;
    for (const DeviceCall* call : slow) {
        if (100 * call->interval.duration_ns() >= all_ns) settled_ns = std::max(settled_ns, call->interval.end_ns);
    }
    const std::string& name = process.labels[worst->name].name;
    const bool starts = worst == first;
    return Flaw{
        .title = starts ? "Starting CUDA takes the time" : "Calls into CUDA keep the GPU idle",
        .evidence = fmt::format("The {} CUDA call, {}, took {}. The device was idle for {} in {}.",
                                starts ? "first" : "longest", name, format_duration(worst->interval.duration_ns()),
                                format_duration(all_ns), count_of(slow.size(), "slow call")),
        .action = fmt::format(
            "{}{}",
            starts ? "It pays for the driver and a context: turn on the driver's persistence mode, and name only the "
                     "GPUs that are used in CUDA_VISIBLE_DEVICES."
                   : "Allocate once, or from a pool with cudaMallocAsync; a kernel's or a library's first use loads "
                     "its code.",
            settled_ns > 0 && settled_ns < process.duration_ns && !process.whole_duration_ns
                ? fmt::format(" To look at what follows, give --from {}ms.", settled_ns / 1'000'000 + 1)
                : ""),
        .observed_ns = all_ns,
        .min_gain = 0.05,
        .change =
            [&process, slow](Costs& costs) {
                for (const DeviceCall* call : slow)
                    shorten_within(process, process.threads[call->thread], call->interval, 1, costs);
            },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
