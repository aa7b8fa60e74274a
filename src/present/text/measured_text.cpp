#include "present/text/measured_text.hpp"

#include <fmt/format.h>
#include <set>

#include "base/text.hpp"

namespace taskscope {
namespace {

// Below this share of a kernel's time in library calls, it may well compute more than they do.
constexpr double kFullCoverage = 0.9;
constexpr std::size_t kShownKernels = 6;
constexpr std::size_t kShownGroups = 40;

const NamedDetail* detail_of(const std::map<std::string, NamedDetail>& details, const std::string& name) {
    const auto found = details.find(name);
    return found != details.end() ? &found->second : nullptr;
}

bool partly_covered(const NamedTimes& kernel, const NamedDetail* detail) {
    return detail != nullptr && detail->library_ns &&
           ratio(*detail->library_ns, kernel.durations.total_ns()) < kFullCoverage;
}

std::string rate_text(std::optional<double> amount, Ns time_ns) {
    if (!amount || time_ns <= 0) return "-";
    const double rate = ratio(*amount, time_ns);
    return fmt::format("{:.{}f}", rate, rate < 1 && rate > 0 ? 2 : 1);
}

std::string count_text(std::optional<std::int64_t> count) {
    return count ? format_count(static_cast<std::uint64_t>(*count)) : "unavailable";
}

void add_column(Table& table, const std::string& title, const std::vector<std::string>& cells) {
    if (std::all_of(cells.begin(), cells.end(), [](const std::string& cell) { return cell == "-"; })) return;
    table.header.push_back(title);
    table.alignment.resize(table.header.size(), 'r');
    for (std::size_t row = 0; row < cells.size(); ++row) table.rows[row].push_back(cells[row]);
}

void write_rated(Page& page, Table table, const std::vector<const Rated*>& rows) {
    std::map<std::string, std::vector<std::string>> columns;
    for (const Rated* rated : rows) {
        const Durations& durations = rated->durations;
        const bool folded = durations.folded_count() > 0;
        columns["calls"].push_back(format_count(durations.count()));
        columns["total"].push_back(format_duration(durations.total_ns()));
        columns["mean"].push_back(format_duration(durations.mean_ns()));
        columns["min"].push_back(folded ? "-" : format_duration(durations.min_ns()));
        columns["max"].push_back(folded ? "-" : format_duration(durations.max_ns()));
        columns["GFlop/s"].push_back(rate_text(rated->flops, durations.total_ns()));
        columns["GB/s"].push_back(rate_text(rated->bytes, durations.total_ns()));
    }
    for (const char* title : {"calls", "total", "mean", "min", "max", "GFlop/s", "GB/s"})
        add_column(table, title, columns[title]);
    page.blank();
    page.table(std::move(table));
}

void write_sizes(Page& page, const std::string& noun, const std::map<std::string, NamedDetail>& details) {
    Table table{"ll", {noun, "size"}};
    std::vector<const Rated*> rows;
    for (const auto& [name, detail] : details) {
        for (const auto& [size, rated] : detail.sizes) {
            table.rows.push_back({name, size});
            rows.push_back(&rated);
        }
    }
    if (!rows.empty()) write_rated(page, std::move(table), rows);
}

std::string bytes_text(std::optional<std::uint64_t> bytes) { return bytes ? format_bytes(*bytes) : "-"; }

void write_volume(Page& page, const Profile& profile) {
    Table table{"lrrr", {"data of kernel", "read", "written", "moved"}};
    for (const NamedTimes& kernel : profile.kernels) {
        const NamedDetail* detail = detail_of(profile.measured.kernels, kernel.name);
        if (detail == nullptr || !detail->volume) continue;
        const auto& [read_bytes, written_bytes, moved_bytes] = *detail->volume;
        table.rows.push_back({kernel.name, bytes_text(read_bytes), bytes_text(written_bytes), bytes_text(moved_bytes)});
    }
    if (table.rows.empty()) return;
    page.blank();
    page.table(std::move(table));
}

void add_event_rows(Table& table, const std::string& name, const EventSums& events, std::uint64_t calls, Ns time_ns) {
    for (const auto& [event, count] : events) {
        table.rows.push_back({name, event, count_text(count), count ? fmt::format("{:.4g}", ratio(*count, calls)) : "",
                              count && time_ns > 0 ? fmt::format("{:.4g}", 1e9 * ratio(*count, time_ns)) : ""});
    }
    for (const auto& [what, value] : ratios_of(events))
        table.rows.push_back({name, what, fmt::format("{:.3g}", value), "", ""});
}

void write_kernel_events(Page& page, const Profile& profile, bool everything) {
    Table table{"llrrr", {"kernel", "event", "count", "per call", "per second"}};
    for (const auto* list : {&profile.kernels, &profile.parallel_regions}) {
        for (const NamedTimes& kernel :
             std::span(*list).first(everything ? list->size() : std::min(list->size(), kShownKernels + 1))) {
            if (const NamedDetail* detail = detail_of(profile.measured.kernels, kernel.name))
                add_event_rows(table, kernel.name, detail->events, kernel.durations.count(),
                               kernel.durations.total_ns());
        }
    }
    if (table.rows.empty()) return;
    page.blank();
    page.table(std::move(table));
}

void write_monitors(Page& page, const std::map<std::string, MonitorTotals>& monitors) {
    if (monitors.empty()) return;
    Table table{"lrrrr", {"monitor", "runs", "threads", "time", "cycles"}};
    std::set<std::string> events;
    for (const auto& [name, totals] : monitors) {
        table.rows.push_back({name, format_count(totals.all.runs), format_count(totals.by_thread.size()),
                              format_duration(totals.all.time_ns), count_text(totals.all.cycles)});
        for (const auto& [event, count] : totals.all.events) events.insert(event);
    }
    std::vector<std::string> unavailable;
    for (const std::string& event : events) {
        std::vector<std::string> cells;
        bool counted = false;
        for (const auto& [name, totals] : monitors) {
            const auto found = totals.all.events.find(event);
            cells.push_back(found != totals.all.events.end() ? count_text(found->second) : "-");
            counted = counted || (found != totals.all.events.end() && found->second);
        }
        counted ? add_column(table, event, cells) : unavailable.push_back(event);
    }
    page.blank();
    page.table(std::move(table));
    if (!unavailable.empty())
        page.paragraph(
            "", fmt::format("{}: unavailable, because PAPI or the machine lacks them.", fmt::join(unavailable, ", ")),
            Style::Faint);
}

}  // namespace

void add_rate_columns(Table& table, const Profile& profile, std::span<const NamedTimes> listed) {
    const bool regions = listed.data() == profile.regions.data();
    std::vector<std::string> flops;
    std::vector<std::string> bytes;
    for (const NamedTimes& times : listed) {
        const NamedDetail* detail =
            detail_of(regions ? profile.measured.regions : profile.measured.kernels, times.name);
        flops.push_back((partly_covered(times, detail) ? ">" : "") +
                        rate_text(times.flops, times.durations.total_ns()));
        bytes.push_back(rate_text(detail != nullptr ? detail->bytes : std::nullopt, times.durations.total_ns()));
    }
    add_column(table, "GFlop/s", flops);
    add_column(table, "GB/s", bytes);
}

bool regions_repeat_kernels(const Profile& profile) {
    Ns regions_ns = 0;
    Ns in_tasks_ns = 0;
    for (const NamedTimes& region : profile.regions) {
        if (!region.flops && !region.name.starts_with("plasma_core_")) return false;
        if (region.flops) regions_ns += region.durations.total_ns();
    }
    for (const auto& [name, detail] : profile.measured.kernels) in_tasks_ns += detail.library_ns.value_or(0);
    return ratio(in_tasks_ns, regions_ns) >= kFullCoverage;
}

void write_measured(Page& page, const Profile& profile, bool everything) {
    const auto listed =
        std::span(profile.kernels)
            .first(everything ? profile.kernels.size() : std::min(profile.kernels.size(), kShownKernels));
    if (std::any_of(listed.begin(), listed.end(), [&](const NamedTimes& kernel) {
            return partly_covered(kernel, detail_of(profile.measured.kernels, kernel.name));
        })) {
        page.blank();
        page.paragraph("", "> counts only BLAS and LAPACK calls, which take under 90% of that kernel's time.",
                       Style::Faint);
    }
    if (everything) write_sizes(page, "kernel", profile.measured.kernels);
    if (everything) write_sizes(page, "call", profile.measured.regions);
    if (everything) write_volume(page, profile);
    write_kernel_events(page, profile, everything);
    write_monitors(page, profile.measured.monitors);
}

void write_text(Page& page, const Grouping& grouping, bool everything) {
    Table table{"ll", {"kernel", grouping.field}};
    std::vector<const Rated*> rows;
    for (const Group& group : grouping.groups) {
        if (!everything && rows.size() == kShownGroups) break;
        const auto text = []<typename T>(const T& value) -> std::string {
            if constexpr (std::is_same_v<T, std::monostate>) {
                return "(none)";
            } else {
                return fmt::to_string(value);
            }
        };
        table.rows.push_back({group.kernel, std::visit(text, group.value)});
        rows.push_back(&group.rated);
    }
    write_rated(page, std::move(table), rows);
    if (rows.size() < grouping.groups.size())
        page.line(fmt::format("and {}; --all lists them", count_of(grouping.groups.size() - rows.size(), "more group")),
                  Style::Faint);
}

void write_task_detail(Page& page, const Process& process, TaskId task) {
    std::vector<std::string> facts;
    const Measurements& measurements = process.measurements;
    const TaskClass* task_class = process.fields.class_of(task);
    for (std::size_t i = 0; task_class != nullptr && i < task_class->fields.size(); ++i)
        facts.push_back(fmt::format("{} = {}", task_class->fields[i].name, to_text(process.fields.value(task, i))));
    if (const auto sequence = process.tasks.sequence[task]) facts.push_back(fmt::format("sequence {}", *sequence));
    if (const auto iteration = process.tasks.iteration[task]) facts.push_back(fmt::format("iteration {}", *iteration));
    if (const auto size = measurements.size[task])
        facts.push_back("size " + measurements.sizes[static_cast<std::size_t>(*size)]);
    if (const auto flops = process.tasks.flops[task]; flops && *flops > 0)
        facts.push_back(rate_text(static_cast<double>(*flops), process.own_ns(task)) + " GFlop/s");
    for (std::size_t event = 0; event < measurements.task_counts.size(); ++event) {
        if (const auto& counts = measurements.task_counts[event]; !counts.empty())
            facts.push_back(measurements.events[event] + " " +
                            count_text(counts[task] >= 0 ? std::optional(counts[task]) : std::nullopt));
    }
    if (!facts.empty()) page.paragraph("", fmt::to_string(fmt::join(facts, ", ")));
}

}  // namespace taskscope
