#include "base/text.hpp"
#include "engine/analysis/sample_cursor.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "engine/analysis/sampled_strands.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

// Of the tasks' time, for blocking and for computing alike: where nothing computes, the idle cores have no use.
constexpr double kLeastBlockedShare = 0.2;
constexpr Ns kLeastBlockedNs = 20'000'000;

// A thread that has been woken still looks blocked until it has a core. The kernel's count of queueing includes that.
Ns queued_after_waking_ns(const Process& process, const Thread& thread, const SampledThread& seen) {
    const ThreadUsage* usage = process.usage_of(thread);
    if (usage == nullptr || usage->queued_ns == kUnobserved) return 0;
    Ns queued_ns =
        scaled(usage->queued_ns, ratio(process.duration_ns, process.whole_duration_ns.value_or(process.duration_ns)));
    for (const Sample& sample : seen.samples)
        queued_ns -= is_off_core(sample.kind) && sample.kind != SampleKind::Blocked ? sample.amount : 0;
    return std::max<Ns>(0, queued_ns);
}

}  // namespace

std::optional<Flaw> find_blocked_in_tasks(const Observations& seen) {
    const Process& process = seen.process;
    // With more workers than cores, others take the core meanwhile.
    if (!has_usable_events(process) || seen.workers == 0 || seen.workers > process.cores) return std::nullopt;
    CoreUse use;
    Ns queued_ns = 0;
    std::map<LabelId, double> blocked_by_kernel_ns;
    Heaviest<Interval> longest;
    for (const Thread& thread : process.threads) {
        const SampledThread* own = samples_of(process, thread);
        if (own == nullptr || !thread.worker) continue;
        queued_ns += queued_after_waking_ns(process, thread, *own);
        SampleCursor cursor(*own);
        for (const StrandId strand : thread.strands) {
            const TaskId task = process.strands.task[strand];
            const Interval interval = process.strands.interval(strand);
            const TaskKind kind = process.tasks.kind[task];
            if ((kind != TaskKind::Explicit && kind != TaskKind::Member) || lies_in_fold(thread, interval)) continue;
            use.total_ns += interval.duration_ns();
            cursor.over(interval, [&](const Sample& sample, double amount) {
                use[sample.kind] += amount;
                if (sample.kind != SampleKind::Blocked) return;
                blocked_by_kernel_ns[process.tasks.kernel[task]] += amount;
                longest.add(static_cast<Ns>(amount), {std::max(interval.begin_ns, sample.interval.begin_ns),
                                                      std::min(interval.end_ns, sample.interval.end_ns)});
            });
        }
    }
    const Ns blocked_ns = use.blocked_ns() - queued_ns;
    if (blocked_ns < kLeastBlockedNs ||
        ratio(std::min(blocked_ns, use.user_ns().value_or(0)), use.on_core_ns() + blocked_ns) < kLeastBlockedShare)
        return std::nullopt;
    const auto worst = std::max_element(blocked_by_kernel_ns.begin(), blocked_by_kernel_ns.end(),
                                        [](const auto& a, const auto& b) { return a.second < b.second; });
    const Label& label = process.labels[worst->first];
    const double fraction = ratio(blocked_ns, use.blocked_ns());
    return Flaw{
        .title = "Workers block in the middle of their work",
        .evidence = fmt::format(
            "For {} ({} of their work) they slept, or waited for input, output or a lock; {} of that in {}.",
            format_duration(blocked_ns), format_percent(ratio(blocked_ns, use.total_ns)),
            format_percent(ratio(worst->second, use[SampleKind::Blocked])), with_place(label, label.source)),
        .action = "Read ahead, or leave the waiting to a thread of its own. If it is a lock, hold it for less time.",
        .source = label.source,
        .observed_ns = blocked_ns / static_cast<Ns>(seen.workers),
        .min_gain = 0.05,
        .change =
            [&process, fraction](Costs& costs) {
                remove_sampled_time(
                    process, [](const Sample& sample) { return sample.kind == SampleKind::Blocked; }, fraction,
                    costs.work_ns);
            },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
