#include <map>

#include "base/text.hpp"
#include "engine/findings/device_rules.hpp"

namespace taskscope {
namespace {

// The stream keeps the order anyway.
bool is_redundant(const Process& process, const FullWait& wait, const DeviceOperation& next) {
    const Ns begin_ns = process.strands.end_ns[wait.before];
    return std::ranges::all_of(process.waits_after(wait.before), [&](const Wait& row) {
        const DeviceOperation* awaited = process.devices.operation_of(row.target);
        return awaited == nullptr || awaited->stream == next.stream || process.end_ns(awaited->task) <= begin_ns;
    });
}

// The waits of a thread before which it had asked for no result, and after which it launched more.
void add_needless(const Observations& seen, const Thread& thread, const std::map<StrandId, const FullWait*>& waits,
                  std::vector<const FullWait*>& needless) {
    const Process& process = seen.process;
    std::vector<const FullWait*> undecided;
    bool expects_results = false;
    auto wait = waits.lower_bound(thread.strands.first);
    for (const StrandId strand : thread.strands) {
        if (const DeviceOperation* next = process.devices.operation_of(seen.graph.spawned[strand])) {
            for (const FullWait* earlier : std::exchange(undecided, {})) {
                if (is_redundant(process, *earlier, *next)) needless.push_back(earlier);
            }
            expects_results |= next->direction == Direction::ToHost;
        }
        if (wait == waits.end() || wait->first != strand) continue;
        if (!std::exchange(expects_results, false)) undecided.push_back(wait->second);
        ++wait;
    }
}

}  // namespace

std::optional<Flaw> find_needless_sync(const Observations& seen) {
    // A program may wait a few times to read a timer.
    constexpr std::size_t kFewestWaits = 4;
    const Process& process = seen.process;
    if (!process.devices.used()) return std::nullopt;
    std::map<StrandId, const FullWait*> waits;
    for (const FullWait& wait : seen.graph.full_waits) {
        const DeviceCall* call = call_of(process, wait);
        if (call != nullptr && call->kind == DeviceCallKind::Synchronisation) waits[wait.before] = &wait;
    }
    if (waits.empty()) return std::nullopt;
    std::vector<const FullWait*> needless;
    for (const Thread& thread : process.threads) add_needless(seen, thread, waits, needless);
    DroppedWaits joins;
    Heaviest<Interval> longest;
    Column<LabelId, Ns> by_name_ns(process.labels.size(), 0);
    Ns waited_ns = 0;
    for (const FullWait* wait : needless) {
        if (process.strands.has(wait->before, strand_flag::kOutsideWindow)) continue;
        const DeviceCall& call = *call_of(process, *wait);
        joins.push_back(wait->join);
        longest.add(call.interval.duration_ns(), call.interval);
        by_name_ns[call.name] += call.interval.duration_ns();
        waited_ns += call.interval.duration_ns();
    }
    if (joins.size() < kFewestWaits) return std::nullopt;
    const Ns idle_ns = seen.time.total[Cause::Synchronisation] / static_cast<Ns>(seen.time.devices.size());
    return Flaw{
        .title = "The host waits for the GPU without need",
        .evidence = fmt::format(
            "It waited {}, for {}, mostly in {}, with no result copied back, and then launched more into the "
            "same stream. Synchronisations left the device idle for {}.",
            count_of(joins.size(), "time"), format_duration(waited_ns), process.labels[largest_of(by_name_ns)].name,
            format_duration(idle_ns)),
        .action =
            "Remove those waits, unless the host then reads managed memory or a timer, or writes to a buffer that is "
            "being copied.",
        .observed_ns = idle_ns,
        .idealised = false,
        .min_gain = 0.02,
        .change = [joins](Costs& costs) { drop_waits(joins, costs.dropped_waits); },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
