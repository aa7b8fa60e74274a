#include "engine/analysis/sampled_strands.hpp"

#include "engine/analysis/sample_cursor.hpp"

namespace taskscope {
namespace {

// A strand that is too short for so many samples is given the mean share of its kernel's short strands.
constexpr Ns kLeastSamplesInStrand = 16;

struct Share {
    double chosen_ns = 0;
    Ns whole_ns = 0;

    double value() const { return std::min(1.0, ratio(chosen_ns, whole_ns)); }
};

Ns shortest_sampled_strand_ns(const Process& process, const std::function<bool(const Sample&)>& chosen) {
    Ns largest_ns = 0;
    for (const SampledThread& thread : process.samples.threads) {
        for (const Sample& sample : thread.samples) {
            if (sample.is_moment() && chosen(sample)) largest_ns = std::max(largest_ns, sample.amount);
        }
    }
    return kLeastSamplesInStrand * largest_ns;
}

}  // namespace

void remove_sampled_time(const Process& process, const std::function<bool(const Sample&)>& chosen, double fraction,
                         Weights& work_ns) {
    const Ns long_ns = shortest_sampled_strand_ns(process, chosen);
    const StrandTable& strands = process.strands;
    const auto group_of = [&](StrandId strand) {
        const TaskId task = strands.task[strand];
        return process.tasks.kind[task] == TaskKind::Thread ? 0 : process.tasks.kernel[task].value + std::size_t{1};
    };
    const auto remove = [&](StrandId strand, const Share& share) {
        if (share.chosen_ns > 0) work_ns.scale(strand, 1 - fraction * share.value());
    };
    std::vector<Share> of_short(process.labels.size() + 1);
    Share of_folds;  // each short loop waits for its slowest thread, so that one's share is given to all
    for (const Thread& thread : process.threads) {
        const SampledThread* seen = samples_of(process, thread);
        if (seen == nullptr) continue;
        SampleCursor cursor(*seen);
        for (const StrandId strand : thread.strands) {
            const Interval interval = strands.interval(strand);
            if (lies_in_fold(thread, interval)) continue;
            Share own{0, interval.duration_ns()};
            Share& group = own.whole_ns >= long_ns ? own : of_short[group_of(strand)];
            if (&group != &own) group.whole_ns += own.whole_ns;
            cursor.over(interval, [&](const Sample& sample, double amount) {
                if (chosen(sample)) (sample.is_moment() ? group : own).chosen_ns += amount;
            });
            remove(strand, own);
        }
        Share folded;
        cursor = SampleCursor(*seen);
        for (const Interval& fold : thread.folds) {
            folded.whole_ns += fold.duration_ns();
            cursor.over(fold,
                        [&](const Sample& sample, double amount) { folded.chosen_ns += chosen(sample) ? amount : 0; });
        }
        if (folded.chosen_ns > of_folds.chosen_ns) of_folds = folded;
    }
    for (const Thread& thread : process.threads) {
        if (samples_of(process, thread) == nullptr) continue;
        for (const StrandId strand : thread.strands) {
            if (lies_in_fold(thread, strands.interval(strand))) {
                remove(strand, of_folds);
            } else if (strands.weight_ns(strand) < long_ns) {
                remove(strand, of_short[group_of(strand)]);
            }
        }
    }
}

void speed_up_function(const Process& process, const std::string& name, double factor, Weights& work_ns) {
    const Samples& samples = process.samples;
    Column<SiteId, std::uint8_t> inside(samples.sites.size(), 0);
    for (const SiteId site : samples.sites.ids()) {
        const CodeSite& own = samples.sites[site];
        const auto is_named = [&](const CodeLine& line) { return samples.functions[line.function].name == name; };
        inside[site] = (own.caller && inside[own.caller] != 0) || std::ranges::any_of(own.lines, is_named) ? 1 : 0;
    }
    remove_sampled_time(
        process,
        [&](const Sample& sample) {
            return sample.kind == SampleKind::User && sample.site && inside[sample.site] != 0;
        },
        1 - 1 / factor, work_ns);
}

}  // namespace taskscope
