#include "query/selection.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/phases.hpp"
#include "model/window.hpp"

namespace taskscope {
namespace {

std::vector<LabelId> marked(const Column<LabelId, std::uint8_t>& used) {
    std::vector<LabelId> labels;
    for (const LabelId label : used.ids()) {
        if (used[label] != 0) labels.push_back(label);
    }
    return labels;
}

std::vector<Interval> region_intervals(const Process& process, const std::string& name) {
    Column<LabelId, std::uint8_t> used(process.labels.size(), 0);
    for (const Thread& thread : process.threads) {
        for (const Region& region : thread.regions) used[region.name] = 1;
    }
    const LabelId wanted = find_label(process, marked(used), name, "region");
    std::vector<Interval> intervals;
    for (const Thread& thread : process.threads) {
        for (const Region& region : thread.regions) {
            if (region.name == wanted) intervals.push_back(region.interval);
        }
    }
    return united(std::move(intervals));
}

std::vector<Interval> window_of(const Process& process, const Selection& selection) {
    Interval limit{selection.from_ns.value_or(0), std::min(selection.to_ns.value_or(kNever), process.duration_ns)};
    if (selection.phase) {
        const Phases phases(process);
        if (*selection.phase == 0 || *selection.phase > phases.all().size()) {
            throw InputError("there is no phase {}: {} has {}, numbered from 1", *selection.phase, process.file,
                             count_of(phases.all().size(), "phase"));
        }
        const Interval& phase = phases.all()[*selection.phase - 1].interval;
        limit = {std::max(limit.begin_ns, phase.begin_ns), std::min(limit.end_ns, phase.end_ns)};
    }
    std::vector<Interval> kept = selection.region ? region_intervals(process, *selection.region) : std::vector{limit};
    for (Interval& interval : kept)
        interval = {std::max(interval.begin_ns, limit.begin_ns), std::min(interval.end_ns, limit.end_ns)};
    std::erase_if(kept, [](const Interval& interval) { return interval.duration_ns() <= 0; });
    if (kept.empty())
        throw InputError("nothing of the run, which lasts {}, lies in {}", format_duration(process.duration_ns),
                         selection.description());
    return kept;
}

}  // namespace

std::string Selection::description() const {
    std::vector<std::string> parts;
    if (phase) parts.push_back(fmt::format("phase {}", *phase));
    if (region) parts.push_back(fmt::format("region {}", *region));
    if (from_ns || to_ns)
        parts.push_back(
            fmt::format("{} to {}", format_duration(from_ns.value_or(0)), to_ns ? format_duration(*to_ns) : "the end"));
    return fmt::format("{}", fmt::join(parts, ", "));
}

void apply_selection(Trace& trace, const Selection& selection) {
    if (!selection.process && !selection.limits_time()) return;
    const std::size_t index = selection.process
                                  ? *selection.process
                                  : static_cast<std::size_t>(&trace.main_process() - trace.processes.data());
    if (index >= trace.processes.size()) {
        throw InputError("there is no process {}: {} has {}, numbered from 0", index, trace.path,
                         count_of(trace.processes.size(), "process"));
    }
    Process process = std::move(trace.processes[index]);
    if (selection.limits_time()) cut_to_window(process, window_of(process, selection));
    trace.processes.clear();
    trace.processes.push_back(std::move(process));
}

LabelId find_label(const Process& process, const std::vector<LabelId>& candidates, const std::string& name,
                   std::string_view what) {
    if (candidates.empty()) throw InputError("there is no {} '{}': the trace has no {}s", what, name, what);
    std::vector<std::string> names;
    std::vector<LabelId> containing;
    std::vector<LabelId> same_function;
    for (const LabelId label : candidates) {
        const std::string& known = process.labels[label].name;
        if (known == name) return label;
        if (known.starts_with(name + " (")) same_function.push_back(label);
        if (known.find(name) != std::string::npos) containing.push_back(label);
        names.push_back(known);
    }
    if (same_function.size() == 1) return same_function.front();
    if (containing.size() == 1) return containing.front();
    throw InputError("{} {} '{}'; near matches: {}", containing.empty() ? "there is no" : "more than one",
                     containing.empty() ? std::string(what) : fmt::format("{} matches", what), name,
                     fmt::join(near_matches(name, names), ", "));
}

std::vector<LabelId> kernel_labels(const Process& process, bool with_parallel_regions) {
    Column<LabelId, std::uint8_t> used(process.labels.size(), 0);
    for (const TaskId task : process.tasks.ids()) {
        const TaskKind kind = process.tasks.kind[task];
        if (kind == TaskKind::Explicit || (with_parallel_regions && kind == TaskKind::Member))
            used[process.tasks.kernel[task]] = 1;
    }
    return marked(used);
}

}  // namespace taskscope
