#include "trace/model/selective_recording.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxNamedKernels = 5;

void sort_outermost_first(Thread& thread) {
    BigVector<std::pair<Region, Call>> rows;
    rows.reserve(thread.regions.size());
    for (const Region& region : thread.regions) rows.emplace_back(region, thread.call_of(region));
    std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
        return std::pair(a.first.interval.begin_ns, b.first.interval.end_ns) <
               std::pair(b.first.interval.begin_ns, a.first.interval.end_ns);
    });
    if (!thread.calls.empty()) thread.calls.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        thread.regions[i] = rows[i].first;
        if (!thread.calls.empty()) thread.calls[i] = rows[i].second;
    }
}

void set_depths(BigVector<Region>& regions) {
    std::vector<const Region*> open;
    for (Region& region : regions) {
        while (!open.empty() && (open.back()->interval.end_ns <= region.interval.begin_ns ||
                                 open.back()->interval.end_ns < region.interval.end_ns))
            open.pop_back();
        region.depth = static_cast<std::uint32_t>(open.size());
        open.push_back(&region);
    }
}

// The recorder learns of the filter a moment after each name's first use, so the first few are in the trace.
void drop_filtered(Process& process) {
    Column<LabelId, std::uint8_t> filtered(process.labels.size(), 0);
    for (const LabelId label : process.measurements.filtered_out) filtered[label] = 1;
    const auto is_filtered = [&](const auto& row) { return filtered[row.name] != 0; };
    std::map<std::string, bool> kernels;
    for (const TaskId task : process.tasks.ids()) {
        if (process.tasks.kind[task] != TaskKind::Explicit || filtered[process.tasks.kernel[task]] == 0) continue;
        process.tasks.kind[task] = TaskKind::Helper;
        kernels[process.kernel_of(task).name] = true;
    }
    bool unrecorded_tasks = false;
    for (Thread& thread : process.threads) {
        for (Region& region : thread.regions) region.name = is_filtered(region) ? LabelId() : region.name;
        thread.drop_nameless_regions();
        set_depths(thread.regions);
        std::erase_if(thread.folded_calls, is_filtered);
        unrecorded_tasks =
            unrecorded_tasks || std::any_of(thread.states.begin(), thread.states.end(),
                                            [](const State& state) { return state.kind == StateKind::Unknown; });
    }
    if (auto& totals = process.measurements.totals) {
        std::erase_if(totals->kernels, is_filtered);
        std::erase_if(totals->regions, is_filtered);
    }
    std::vector<std::string> names;
    for (const auto& [name, seen] : kernels) {
        if (names.size() <= kMaxNamedKernels) names.push_back(names.size() < kMaxNamedKernels ? name : "...");
    }
    process.health.warnings.push_back(
        names.empty() ? "a filter was in force, so what it left out is in no figure"
                      : fmt::format("a filter left out {}; their time counts as unknown", fmt::join(names, ", ")));
    if (kernels.empty() && !unrecorded_tasks) return;
    process.unobserved.edges = "a filter left out some of the tasks";
}

std::vector<Interval> times_on(std::vector<MeasurementFacts::Switched> switches, Ns end_ns) {
    std::stable_sort(switches.begin(), switches.end(),
                     [](const auto& a, const auto& b) { return a.time_ns < b.time_ns; });
    std::vector<Interval> kept{{0, kNever}};
    for (const auto& [time_ns, on] : switches) {
        const bool was_on = kept.back().end_ns == kNever;
        if (on && !was_on) kept.push_back({time_ns, kNever});
        if (!on && was_on) kept.back().end_ns = time_ns;
    }
    for (Interval& interval : kept) interval.end_ns = std::min(interval.end_ns, end_ns);
    std::erase_if(kept, [](const Interval& interval) { return interval.duration_ns() <= 0; });
    return united(std::move(kept));
}

}  // namespace

void apply_selective_recording(Process& process, std::vector<MeasurementFacts::Switched> switches) {
    Measurements& measurements = process.measurements;
    Health& health = process.health;
    if (!measurements.filtered_out.empty()) drop_filtered(process);
    if (measurements.totals) process.unobserved.edges = process.unobserved.submissions = "statistics only were kept";
    if (measurements.totals && process.rank)
        health.warnings.emplace_back("statistics only were kept, and they have no MPI calls or messages");
    if (switches.empty() && !measurements.capped_ns) return;

    const Ns whole_ns = process.duration_ns;
    const Ns end_ns = std::min(whole_ns, measurements.capped_ns.value_or(kNever));
    cut_to_window(process, times_on(std::move(switches), end_ns));
    for (Thread& thread : process.threads) set_depths(thread.regions);
    health.unmatched_records = 0;
    if (health.intact_until_ns == kNever) health.gap.clear();
    if (measurements.capped_ns)
        health.unfinished =
            fmt::format("it reached its size cap after {} of {}", format_duration(end_ns), format_duration(whole_ns));
    if (process.duration_ns == end_ns) return;
    health.warnings.push_back(fmt::format("profiling was on for {} of {}, and every figure is of that time alone",
                                          format_duration(process.duration_ns), format_duration(whole_ns)));
}

void show_monitors_as_regions(Thread& thread) {
    if (thread.monitor_runs.empty()) return;
    constexpr std::uint32_t kOfMonitor = INT32_MAX;
    BigVector<Region>& regions = thread.regions;
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the standard views
    for (auto run = thread.monitor_runs.rbegin(); run != thread.monitor_runs.rend(); ++run)
        regions.push_back({run->interval, run->name, kOfMonitor});
    sort_outermost_first(thread);
    std::vector<Region*> open;
    for (Region& region : regions) {
        while (region.name && !open.empty() && open.back()->interval.end_ns < region.interval.end_ns) {
            const bool crosses = open.back()->interval.end_ns > region.interval.begin_ns;
            if (crosses) (region.depth == kOfMonitor ? region : *open.back()).name = {};
            if (region.name) open.pop_back();
        }
        if (region.name) open.push_back(&region);
    }
    thread.drop_nameless_regions();
    set_depths(regions);
}

}  // namespace taskscope
