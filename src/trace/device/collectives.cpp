#include <fmt/core.h>

#include "base/text.hpp"
#include "trace/device/device_work.hpp"
#include "trace/model/matching.hpp"

namespace taskscope::device {
namespace {

// One rank's kernels of one group, in order.
struct Member {
    Process* process;
    std::vector<const DeviceOperation*> kernels;
    std::size_t passed = 0;

    bool has_more() const { return passed < kernels.size(); }
    const DeviceOperation& next() const { return *kernels[passed]; }
    Ns next_end_ns() const { return process->origin_ns + process->end_ns(next().task); }
};

// A group that the trace does not name is known by its stream: NCCL's streams come into use in one order on all ranks.
using GroupKey = std::pair<bool, std::uint64_t>;

std::map<GroupKey, std::vector<Member>> groups_of(Trace& trace) {
    std::map<GroupKey, std::vector<Member>> groups;
    for (Process& process : trace.processes) {
        std::map<ThreadId, std::uint64_t> places;
        for (const DeviceOperation& operation : process.devices.operations) {
            if (operation.kind != OperationKind::Collective || !is_rank(process)) continue;
            const bool named = operation.group != 0;
            std::vector<Member>& members = groups[{
                named, named ? operation.group : places.try_emplace(operation.stream, places.size()).first->second}];
            if (members.empty() || members.back().process != &process) members.push_back({&process});
            members.back().kernels.push_back(&operation);
        }
    }
    return groups;
}

// The ranks leave a collective together, as far as their hosts' clocks agree.
bool are_one_collective(std::span<const Member> members, const Member& first_to_end) {
    constexpr Ns kHostClockErrorNs = 2'000'000;
    return std::ranges::all_of(members, [&](const Member& other) {
        return other.process->clock_domain == first_to_end.process->clock_domain &&
               other.next_end_ns() - first_to_end.next_end_ns() <= kHostClockErrorNs;
    });
}

// "AllReduce" of "ncclDevKernel_AllReduce_Sum_f32_RING_LL(...)".
std::string collective_of(std::string_view kernel) {
    kernel.remove_prefix(std::min(kernel.find('_'), kernel.size() - 1) + 1);
    return fmt::format("nccl{}", kernel.substr(0, kernel.find_first_of("_(<")));
}

LabelId label_named(Process& process, const std::string& name, std::map<std::string, LabelId>& known) {
    const auto [entry, added] = known.try_emplace(name, LabelId(process.labels.size()));
    if (added) process.labels.push_back({name});
    return entry->second;
}

using Names = std::map<const Process*, std::map<std::string, LabelId>>;

// Returns how many kernels found no match.
std::size_t join_group(std::span<Member> members, std::uint64_t communicator, Names& names) {
    std::size_t unmatched = 0;
    for (std::uint64_t sequence = 0; std::ranges::all_of(members, &Member::has_more);) {
        Member& first = *std::ranges::min_element(members, {}, &Member::next_end_ns);
        if (!are_one_collective(members, first)) {
            ++first.passed;
            ++unmatched;
            continue;
        }
        for (Member& member : members) {
            Process& process = *member.process;
            const DeviceOperation& kernel = member.next();
            const Interval own{process.begin_ns(kernel.task), process.end_ns(kernel.task)};
            process.communication.collectives.push_back(
                {{own.begin_ns, own.end_ns, own, kernel.stream, kernel.stream},
                 communicator,
                 sequence,
                 static_cast<std::uint32_t>(members.size()),
                 kNoRank,
                 label_named(process, collective_of(process.kernel_of(kernel.task).name), names[&process])});
            ++member.passed;
        }
        ++sequence;
    }
    for (const Member& member : members) unmatched += member.kernels.size() - member.passed;
    return unmatched;
}

}  // namespace

void join_collectives(Trace& trace) {
    Process& first = trace.processes.front();
    const auto present = static_cast<std::size_t>(std::ranges::count_if(trace.processes, is_rank));
    if (!trace.source.format.empty() && first.devices.used() && present > 0 && present < first.communication.ranks) {
        trace.source.warnings.push_back(
            fmt::format("the trace has {} of the job's {} ranks; waits for the others count as the network's time",
                        present, first.communication.ranks));
    }
    std::uint64_t communicator = std::uint64_t{1} << 63;
    Names names;
    std::size_t unmatched = 0;
    for (auto& [key, members] : groups_of(trace))
        unmatched += members.size() > 1 ? join_group(members, ++communicator, names) : 0;
    for (Process& process : trace.processes) {
        if (names.contains(&process))
            std::ranges::stable_sort(process.communication.collectives, {}, &Collective::posted_ns);
    }
    if (unmatched > 0) {
        first.health.warnings.push_back(
            fmt::format("{} of the job found no match on its other ranks; their time is blamed on no rank",
                        count_of(unmatched, "NCCL kernel")));
    }
}

}  // namespace taskscope::device
