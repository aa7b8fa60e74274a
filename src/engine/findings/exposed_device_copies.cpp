#include "base/text.hpp"
#include "engine/findings/device_rules.hpp"

namespace taskscope {
namespace {

struct DeviceCopies {
    std::array<Ns, 3> by_direction_ns{};
    Ns exposed_ns = 0;      // while nothing else ran
    Ns unavoidable_ns = 0;  // before the first kernel or after the last, no more than a copy each
    std::vector<const DeviceOperation*> all;
};

DeviceCopies copies_of(const Process& process, const DeviceTime& device) {
    DeviceCopies copies{.exposed_ns = device.total[Cause::Transfer] - device.idle[Cause::Transfer]};
    for (const DeviceOperation& copy : process.devices.operations) {
        if (copy.direction == Direction::OnDevice || !process.tasks.counted(copy.task) ||
            device_of(process, copy) != device.device)
            continue;
        copies.by_direction_ns[static_cast<std::size_t>(copy.direction)] += process.own_ns(copy.task);
        copies.all.push_back(&copy);
    }
    if (copies.all.empty()) return copies;
    if (copies.all.front()->direction == Direction::ToDevice)
        copies.unavoidable_ns += process.own_ns(copies.all.front()->task);
    if (copies.all.back()->direction == Direction::ToHost)
        copies.unavoidable_ns += process.own_ns(copies.all.back()->task);
    return copies;
}

}  // namespace

// The two directions have an engine each, so at best only the longer one sticks out beyond the kernels.
std::optional<Flaw> find_exposed_device_copies(const Observations& seen) {
    const Process& process = seen.process;
    std::vector<std::pair<StrandId, double>> factors;
    Heaviest<TaskId> longest;
    std::uint64_t bytes = 0;
    Ns exposed_ns = 0;
    Ns hidable_ns = 0;
    for (const DeviceTime& device : seen.time.devices) {
        const DeviceCopies copies = copies_of(process, device);
        const Ns all_ns = copies.by_direction_ns[1] + copies.by_direction_ns[2];
        const Ns beyond_ns = std::max<Ns>(0, std::ranges::max(copies.by_direction_ns) - device.total[Cause::Executing]);
        const Ns own_ns = std::min(copies.exposed_ns, all_ns) - beyond_ns - copies.unavoidable_ns;
        if (own_ns <= 0 || device.total[Cause::Executing] == 0) continue;
        for (const DeviceOperation* copy : copies.all) {
            factors.emplace_back(process.tasks.first_strand[copy->task], 1 - ratio(own_ns, all_ns));
            longest.add(process.own_ns(copy->task), copy->task);
            bytes += copy->bytes;
        }
        exposed_ns = std::max(exposed_ns, copies.exposed_ns);
        hidable_ns = std::max(hidable_ns, own_ns);
    }
    if (factors.empty()) return std::nullopt;
    return Flaw{
        .title = "Transfers are not overlapped with work",
        .evidence = fmt::format("For {} a GPU ran nothing but copies; {} moved {} between host and device.",
                                format_duration(exposed_ns), count_of(factors.size(), "transfer"), format_bytes(bytes)),
        .action =
            "Keep data on the device, or split it into pieces, and deal those to several streams, from pinned memory.",
        .observed_ns = hidable_ns,
        .min_gain = 0.05,
        .change =
            [factors](Costs& costs) {
                for (const auto& [strand, factor] : factors) costs.work_ns.scale(strand, factor);
            },
        .tasks = longest.take(),
    };
}

}  // namespace taskscope
