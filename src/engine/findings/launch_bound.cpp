#include "base/text.hpp"
#include "engine/findings/device_rules.hpp"

namespace taskscope {

std::optional<Flaw> find_launch_bound(const Observations& seen) {
    // Longer than this between two launches, the host has work of its own, which no graph would replace.
    constexpr Ns kLongestStepNs = 150'000;
    constexpr std::size_t kShortestRow = 8;
    const Process& process = seen.process;
    if (!process.devices.used()) return std::nullopt;
    const StrandTable& strands = process.strands;
    std::vector<StrandId> steps;
    std::vector<Interval> rows;
    Heaviest<Interval> longest;
    Ns device_ns = 0;
    for (const Thread& thread : process.threads) {
        std::vector<StrandId> row;
        const auto end_row = [&] {
            if (row.size() >= kShortestRow) {
                const Interval whole{strands.begin_ns[row.front()], strands.end_ns[row.back()]};
                rows.push_back(whole);
                longest.add(whole.duration_ns(), whole);
                steps.insert(steps.end(), row.begin(), row.end());
                for (const StrandId strand : row) device_ns += process.own_ns(seen.graph.spawned[strand]);
            }
            row.clear();
        };
        const auto launches = [&](StrandId strand) {
            const DeviceOperation* operation = process.devices.operation_of(seen.graph.spawned[strand]);
            return operation != nullptr && !operation->in_graph && !strands.has(strand, strand_flag::kOutsideWindow);
        };
        for (const StrandId strand : thread.strands) {
            const bool follows = strand != thread.strands.first && launches(strand - 1);
            if (follows && launches(strand) && strands.weight_ns(strand) <= kLongestStepNs) {
                row.push_back(strand);
            } else {
                end_row();
            }
        }
        end_row();
    }
    if (steps.empty()) return std::nullopt;
    Ns host_ns = 0;
    for (const Interval& row : rows) host_ns += row.duration_ns();
    const Ns idle_ns = idle_within_ns(seen, rows);
    const auto count = static_cast<Ns>(steps.size());
    return Flaw{
        .title = "The GPU waits for the host's launches",
        .evidence = fmt::format(
            "The host took {} for each of {} made in rows, and the device {} to run each; it was idle for {} "
            "meanwhile.",
            format_duration(host_ns / count), count_of(steps.size(), "operation"), format_duration(device_ns / count),
            format_duration(idle_ns)),
        .action = "Replay each row as a CUDA graph, fuse small kernels, or give each launch more work.",
        .observed_ns = idle_ns,
        .min_gain = 0.05,
        .change =
            [steps](Costs& costs) {
                for (const StrandId strand : steps) costs.work_ns.set(strand, 0);
                costs.latencies = false;
            },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
