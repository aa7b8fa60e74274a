#include "base/text.hpp"
#include "engine/analysis/sample_cursor.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "engine/analysis/sampled_strands.hpp"
#include "engine/findings/rule.hpp"
#include "trace/model/properties.hpp"

namespace taskscope {
namespace {

// Loading a program and its libraries takes fewer.
constexpr std::int64_t kLeastFaults = 20'000;
constexpr double kLeastFaultShare = 0.1;
// Every program has to touch its memory once, so that is a flaw only where it is much of the run.
constexpr double kLeastFirstTouchShare = 0.4;
constexpr double kPageBytes = 4096;
// With clearing the page, and giving it back later. The kernel's time beyond this is spent on something else.
constexpr Ns kMostPerFaultNs = 5'000;

std::string place_of_faults(const CodeSite& site, const Samples& samples) {
    const CodeLine& own = site.lines.back();
    return own.line > 0 ? fmt::format("{}:{}", own.file, own.line) : samples.functions[own.function].source();
}

std::vector<Interval> strands_with_most_faults(const Process& process) {
    Heaviest<Interval> most;
    for (const Thread& thread : process.threads) {
        const SampledThread* own = samples_of(process, thread);
        if (own == nullptr) continue;
        SampleCursor cursor(*own);
        for (const StrandId strand : thread.strands) {
            double faults = 0;
            cursor.over(process.strands.interval(strand), [&](const Sample& sample, double amount) {
                if (sample.kind == SampleKind::Faults) faults += amount;
            });
            most.add(static_cast<Ns>(faults), process.strands.interval(strand));
        }
    }
    return most.take();
}

}  // namespace

std::optional<Flaw> find_page_faults(const Observations& seen) {
    const Process& process = seen.process;
    const Samples& samples = process.samples;
    if (!has_usable_events(process)) return std::nullopt;
    std::int64_t faults = 0;
    Ns system_ns = 0;
    Ns most_system_ns = 0;
    std::map<SiteId, std::int64_t> by_site;
    for (const Thread& thread : process.threads) {
        const SampledThread* own = samples_of(process, thread);
        if (own == nullptr) continue;
        Ns own_ns = 0;
        for (const Sample& sample : own->samples) {
            if (sample.kind == SampleKind::System) own_ns += sample.amount;
            if (sample.kind != SampleKind::Faults || !sample.site) continue;
            faults += sample.amount;
            by_site[sample.site] += sample.amount;
        }
        system_ns += own_ns;
        most_system_ns = std::max(most_system_ns, own_ns);
    }
    if (faults < kLeastFaults) return std::nullopt;
    const double of_all = std::min(1.0, ratio(faults, system_ns) * kMostPerFaultNs);
    const double first_touches =
        std::min(1.0, ratio(number_property_of(process, "resident_bytes") / kPageBytes, faults));
    const bool is_repeated =
        seen.share_of_run(scaled(most_system_ns, of_all * (1 - first_touches))) >= kLeastFaultShare;
    const double fraction = is_repeated ? of_all * (1 - first_touches) : of_all;
    const Ns observed_ns = scaled(most_system_ns, fraction);
    if (!is_repeated && seen.share_of_run(observed_ns) < kLeastFirstTouchShare) return std::nullopt;

    std::map<std::pair<std::string, std::string>, std::int64_t> by_place;
    for (const auto& [site, count] : by_site)
        by_place[{samples.function_at(site).name, place_of_faults(samples.sites[site], samples)}] += count;
    const auto worst = std::max_element(by_place.begin(), by_place.end(),
                                        [](const auto& a, const auto& b) { return a.second < b.second; });
    const auto& [function, source] = worst->first;
    return Flaw{
        .title = "Page faults take the threads' time",
        .evidence =
            fmt::format("There were about {} page faults, {} of them in {}, and the threads spent {} in the kernel.",
                        format_count(static_cast<std::uint64_t>(faults)), format_percent(ratio(worst->second, faults)),
                        with_place({function}, source), format_duration(system_ns)),
        .action = is_repeated ? "Allocate buffers once and reuse them, or have malloc keep freed memory: "
                                "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000."
                              : "Most are the first touch of their memory. Use huge pages, as with "
                                "GLIBC_TUNABLES=glibc.malloc.hugetlb=1, or less memory.",
        .source = source,
        .observed_ns = observed_ns,
        .idealised = !is_repeated,
        .min_gain = 0.05,
        .change =
            [&process, fraction](Costs& costs) {
                remove_sampled_time(
                    process, [](const Sample& sample) { return sample.kind == SampleKind::System; }, fraction,
                    costs.work_ns);
            },
        .intervals = strands_with_most_faults(process),
    };
}

}  // namespace taskscope
