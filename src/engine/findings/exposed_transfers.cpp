#include "base/text.hpp"
#include "engine/findings/device_rules.hpp"

namespace taskscope {

std::optional<Flaw> find_exposed_transfers(const Observations& seen) {
    const Process& process = seen.process;
    if (process.devices.used()) return find_exposed_device_copies(seen);
    if (process.transfers.empty() || seen.time.total[Cause::Transfer] == 0) return std::nullopt;
    const WorkerTime& worst = *std::max_element(
        seen.time.workers.begin(), seen.time.workers.end(),
        [](const auto& a, const auto& b) { return a.by_cause[Cause::Transfer] < b.by_cause[Cause::Transfer]; });
    Heaviest<Interval> stalls;
    for (const Thread& thread : process.threads) {
        for (const State& state : thread.states) {
            if (state.kind == StateKind::Fetching) stalls.add(state.interval.duration_ns(), state.interval);
        }
    }
    std::uint64_t bytes = 0;
    for (const Transfer& transfer : process.transfers) bytes += transfer.bytes;
    return Flaw{
        .title = "Transfers are not overlapped with work",
        .evidence = fmt::format("Workers waited {} for input data, {} most of all; {} moved {}.",
                                format_duration(seen.time.total[Cause::Transfer]),
                                process.threads[worst.thread].worker.value().name,
                                count_of(process.transfers.size(), "transfer"), format_bytes(bytes)),
        .action = "Keep data on one device across tasks, prefetch it, or use a scheduler that accounts for transfers.",
        .observed_ns = worst.by_cause[Cause::Transfer],
        .min_gain = 0.02,
        .change = [](Costs& costs) { costs.fetches = false; },
        .intervals = stalls.take(),
    };
}

}  // namespace taskscope
