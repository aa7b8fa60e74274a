#include "engine/query/selection.hpp"

#include <fmt/format.h>
#include <sstream>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"
#include "engine/query/loop_query.hpp"
#include "trace/model/matching.hpp"
#include "trace/model/phases.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

std::vector<LabelId> marked(const Column<LabelId, std::uint8_t>& used) {
    std::vector<LabelId> labels;
    for (const LabelId label : used.ids()) {
        if (used[label] != 0) labels.push_back(label);
    }
    return labels;
}

// `name` is a whole one.
std::vector<Interval> region_intervals(const Process& process, const std::string& name) {
    std::vector<Interval> intervals;
    for (const Thread& thread : process.threads) {
        for (const Region& region : thread.regions) {
            if (process.labels[region.name].name == name) intervals.push_back(region.interval);
        }
    }
    return united(intervals.empty() ? intervals_of_loop(process, name) : std::move(intervals));
}

// A loop or a parallel region is the second choice.
std::string whole_region_name(const Process& process, const std::string& name) {
    const std::vector<LabelId> regions = region_labels(process);
    const auto has_it = [&](LabelId label) { return process.labels[label].name.find(name) != std::string::npos; };
    LoopNames names;
    if (std::none_of(regions.begin(), regions.end(), has_it)) names.add(process, nullptr);
    if (!names.regions.empty()) {
        if (const Available<StrandGraph> graph = build_strand_graph(process)) names.add(process, &*graph);
        if (regions.empty() || names.any_contains(name)) return names.whole_name(name);
    }
    return process.labels[find_label(process, regions, name, "region")].name;
}

std::vector<Interval> checked_window_of(const Process& process, Selection selection) {
    if (selection.region) selection.region = whole_region_name(process, *selection.region);
    const std::size_t phases = selection.phase ? process.earlier.phases + Phases(process).all().size() : 0;
    std::vector<Interval> kept = window_of(process, selection);
    if (kept.empty() || (selection.phase && selection.phase->last > phases))
        refuse_empty_window(selection, process.file, process.earlier.time_ns + process.duration_ns, phases);
    return kept;
}

void keep_processes(Trace& trace, const std::vector<std::size_t>& chosen) {
    constexpr std::uint32_t kDropped = UINT32_MAX;
    std::vector<std::uint32_t> new_index(trace.processes.size(), kDropped);
    std::vector<Process> kept;
    for (const std::size_t index : chosen) {
        new_index[index] = static_cast<std::uint32_t>(kept.size());
        kept.push_back(std::move(trace.processes[index]));
    }
    for (Message& message : trace.messages) {
        for (Message::End* end : {&message.from, &message.to}) end->process = new_index[end->process];
    }
    std::erase_if(trace.messages,
                  [](const Message& m) { return m.from.process == kDropped || m.to.process == kDropped; });
    for (Process& process : kept) process.communication.others_left_out = kept.size() < trace.processes.size();
    trace.processes = std::move(kept);
}

}  // namespace

PhaseRange parse_phase_range(const std::string& text) {
    const std::size_t dash = text.find('-');
    const auto first = parse_number<std::uint32_t>(text.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_number<std::uint32_t>(text.substr(dash + 1));
    if (!first || !last || *first > *last)
        throw UsageError("--phase takes a whole number or a range, as in 3 or 3-7; '{}' is neither", text);
    return {*first, *last};
}

std::vector<Interval> window_of(const Process& process, const Selection& selection) {
    const Ns earlier_ns = process.earlier.time_ns;
    Interval limit{std::max<Ns>(0, selection.from_ns.value_or(0) - earlier_ns),
                   std::min(selection.to_ns.value_or(kNever) - earlier_ns, process.duration_ns)};
    if (selection.phase) {
        const Phases phases(process);
        const std::size_t first = process.earlier.phases + 1;
        const std::size_t last = process.earlier.phases + phases.all().size();
        const PhaseRange& wanted = *selection.phase;
        if (wanted.first == 0 || wanted.first > last || wanted.last < first) return {};
        if (wanted.first >= first)
            limit.begin_ns = std::max(limit.begin_ns, phases.all()[wanted.first - first].interval.begin_ns);
        if (wanted.last <= last)
            limit.end_ns = std::min(limit.end_ns, phases.all()[wanted.last - first].interval.end_ns);
    }
    std::vector<Interval> kept = selection.region ? region_intervals(process, *selection.region) : std::vector{limit};
    for (Interval& interval : kept)
        interval = {std::max(interval.begin_ns, limit.begin_ns), std::min(interval.end_ns, limit.end_ns)};
    std::erase_if(kept, [](const Interval& interval) { return interval.duration_ns() <= 0; });
    return kept;
}

void refuse_empty_window(const Selection& selection, const std::string& file, Ns duration_ns, std::size_t phases) {
    if (const auto& wanted = selection.phase; wanted && (wanted->first == 0 || wanted->last > phases))
        throw InputError("there is no phase {}: {} has {}, numbered from 1", wanted->first == 0 ? 0 : wanted->last,
                         file, count_of(phases, "phase"));
    throw InputError("nothing of the run, which lasts {}, lies in {}", format_duration(duration_ns),
                     selection.description());
}

std::string Selection::description() const {
    std::vector<std::string> parts;
    if (phase)
        parts.push_back(phase->first == phase->last ? fmt::format("phase {}", phase->first)
                                                    : fmt::format("phases {} to {}", phase->first, phase->last));
    if (region) parts.push_back(fmt::format("region {}", *region));
    if (from_ns || to_ns)
        parts.push_back(
            fmt::format("{} to {}", format_duration(from_ns.value_or(0)), to_ns ? format_duration(*to_ns) : "the end"));
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::size_t> parse_process_list(const std::string& text) {
    std::vector<std::size_t> indexes;
    std::istringstream items(text + ",");
    for (std::string item; std::getline(items, item, ',');) {
        const std::size_t dash = item.find('-');
        const auto first = parse_number<std::size_t>(item.substr(0, dash));
        const auto last = dash == std::string::npos ? first : parse_number<std::size_t>(item.substr(dash + 1));
        if (!first || !last || *first > *last || *last >= kMaxRanks || indexes.size() >= kMaxRanks) {
            throw UsageError("--process takes whole numbers from 0 to {}, as in 3 or 0,2-5; '{}' is none",
                             format_count(kMaxRanks - 1), item);
        }
        for (std::size_t index = *first; index <= *last; ++index) indexes.push_back(index);
    }
    std::sort(indexes.begin(), indexes.end());
    indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
    return indexes;
}

Interval shared_window(const Process& process, const Selection& selection, Ns first_origin_ns) {
    const auto own = [&](Ns shared_ns) {
        return std::clamp<Ns>(shared_ns - (process.origin_ns - first_origin_ns), 0, process.duration_ns);
    };
    return {own(selection.from_ns.value_or(0)), selection.to_ns ? own(*selection.to_ns) : process.duration_ns};
}

void apply_selection(Trace& trace, const Selection& selection) {
    std::vector<std::size_t> chosen = selection.processes;
    if (!chosen.empty() && chosen.back() >= trace.processes.size()) {
        throw InputError("there is no process {}: {} has {}, numbered from 0", chosen.back(), trace.path,
                         count_of(trace.processes.size(), "process"));
    }
    const bool by_one_process = selection.phase || selection.region;
    if (by_one_process && chosen.size() > 1)
        throw UsageError("--phase and --region refer to one process; name only one with --process");
    const bool job = std::count_if(trace.processes.begin(), trace.processes.end(), is_rank) > 1;
    if (chosen.empty() && selection.limits_time() && (by_one_process || !job)) chosen = {trace.main_index()};
    std::map<std::string, Ns> first_origins;
    for (const Process& process : trace.processes) {
        Ns& first_ns = first_origins.try_emplace(process.clock_domain, kNever).first->second;
        first_ns = std::min(first_ns, process.origin_ns);
    }
    if (!chosen.empty()) keep_processes(trace, chosen);
    if (!selection.limits_time()) return;
    std::vector<std::vector<Interval>> windows;
    if (trace.processes.size() == 1) {
        windows.push_back(checked_window_of(trace.processes.front(), selection));
    } else {
        Ns kept_ns = 0;
        for (const Process& process : trace.processes) {
            windows.push_back({shared_window(process, selection, first_origins[process.clock_domain])});
            kept_ns += windows.back().front().duration_ns();
        }
        if (kept_ns == 0) refuse_empty_window(selection, trace.path, trace.wall_ns(), 0);
    }
    cut_to_windows(trace, windows);
}

std::size_t find_name(const std::vector<std::string>& names, const std::string& name, std::string_view what) {
    if (names.empty()) throw InputError("there is no {} '{}': the trace has no {}s", what, name, what);
    std::vector<std::size_t> containing;
    std::vector<std::size_t> same_function;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == name) return i;
        if (names[i].starts_with(name + " (")) same_function.push_back(i);
        if (names[i].find(name) != std::string::npos) containing.push_back(i);
    }
    if (same_function.size() == 1) return same_function.front();
    if (containing.size() == 1) return containing.front();
    throw InputError("{} {} '{}'; near matches: {}", containing.empty() ? "there is no" : "more than one",
                     containing.empty() ? std::string(what) : fmt::format("{} matches", what), name,
                     fmt::join(near_matches(name, names), ", "));
}

LabelId find_label(const Process& process, const std::vector<LabelId>& candidates, const std::string& name,
                   std::string_view what) {
    std::vector<std::string> names;
    names.reserve(candidates.size());
    for (const LabelId label : candidates) names.push_back(process.labels[label].name);
    return candidates[find_name(names, name, what)];
}

std::vector<LabelId> region_labels(const Process& process) {
    Column<LabelId, std::uint8_t> used(process.labels.size(), 0);
    for (const Thread& thread : process.threads) {
        for (const Region& region : thread.regions) used[region.name] = 1;
    }
    return marked(used);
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
