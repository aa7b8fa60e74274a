#include "present/text/series_text.hpp"

#include <fmt/format.h>
#include <set>

#include "base/masking.hpp"
#include "base/text.hpp"
#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kSweepPlotWidth = 24;
constexpr std::size_t kMaxInflations = 3;
constexpr std::size_t kMaxListedKernels = 5;
constexpr std::size_t kMaxHistoryColumns = 40;
constexpr std::size_t kMaxHistoryKernels = 10;
constexpr std::size_t kShortCommit = 10;

std::string duration_of(double time_ns) { return format_duration(std::llrint(time_ns)); }

void write_points(Page& page, const Sweep& sweep) {
    Ns longest_ns = 0;
    for (const SweepPoint& point : sweep.points) longest_ns = std::max(longest_ns, point.repeats.median_ns());
    Table table{"lrrrrrl", {"setting", "workers", "wall time", "from", "to", "efficiency", ""}};
    for (const SweepPoint& point : sweep.points) {
        const std::vector<double> times_ns = point.repeats.each(&RunFigures::wall_ns);
        const std::optional<Efficiency>& efficiency = point.repeats.median_run().efficiency;
        table.rows.push_back({point.name, std::to_string(point.workers()), format_duration(point.repeats.median_ns()),
                              duration_of(std::ranges::min(times_ns)), duration_of(std::ranges::max(times_ns)),
                              efficiency ? format_percent(efficiency->parallel()) : "-",
                              bar(ratio(point.repeats.median_ns(), longest_ns), kSweepPlotWidth)});
    }
    page.table(std::move(table));
}

void write_losses(Page& page, const Sweep& sweep) {
    Table table{"lrrrrr", {"lost speed-up", "got", "of", "to inflation", "to idleness", "to the runtime"}};
    for (const SweepPoint& point : sweep.points) {
        const std::size_t base_workers = sweep.points[point.base].workers();
        if (point.workers() == base_workers) continue;
        const double ideal = ratio(point.workers(), base_workers);
        const auto lost = [&](Ns lost_ns) {
            return fmt::format("{:.2f}", ideal * ratio(lost_ns, point.repeats.median_ns()));
        };
        table.rows.push_back({point.name, fmt::format("{:.2f}x", point.speedup), fmt::format("{:g}x", ideal),
                              lost(point.lost.inflation_ns), lost(point.lost.idle_ns), lost(point.lost.runtime_ns)});
    }
    page.blank();
    if (!table.rows.empty()) page.table(std::move(table));
}

void write_best(Page& page, const Sweep& sweep) {
    const SweepPoint& best = sweep.points[sweep.best];
    const std::string time = format_duration(best.repeats.median_ns());
    std::vector<std::string> tied;
    tied.reserve(sweep.tied.size());
    for (const std::size_t i : sweep.tied) tied.push_back(sweep.points[i].name);
    if (tied.empty()) return page.paragraph("", fmt::format("Best: {}, at {}.", best.name, time), Style::Bold);
    page.paragraph("",
                   fmt::format("The noise leaves the best setting open. {} was fastest, at {}, but {} may be as fast. "
                               "A larger --repeat would tell more.",
                               best.name, time, fmt::join(tied, " or ")),
                   Style::Bold);
}

void write_inflation(Page& page, const Inflation& found) {
    page.blank();
    page.paragraph("", fmt::format("{}: at most {} faster", found.title, format_duration(found.gain_ns)),
                   Style::Warning);
    page.paragraph("  ", found.evidence);
    page.paragraph("  ", found.action);
    if (found.kernels.size() < 2) return;
    Table table{"lrrl", {"kernel", "slowdown", "costs", "likely"}};
    for (const InflatedKernel& kernel :
         std::span(found.kernels).first(std::min(found.kernels.size(), kMaxListedKernels))) {
        table.rows.push_back({kernel.name, fmt::format("{:.2f}x", kernel.slowdown), format_duration(kernel.lost_ns),
                              std::string(name_of(kernel.resource))});
    }
    page.table(std::move(table));
}

void write_verdict(Page& page, const Tuning& tuning) {
    if (tuning.confirmed) {
        page.paragraph("",
                       fmt::format("Confirmed in {} of fresh runs: {} in place of {}, which is {} less (at least {}).",
                                   count_of(tuning.pairs, "pair"), format_duration(tuning.best_ns),
                                   format_duration(tuning.baseline_ns), format_percent(tuning.gain.value_or(0)),
                                   format_percent(tuning.least_gain.value_or(0))),
                       Style::Good);
        page.blank();
        return page.line(
            fmt::format("    {} {}", assignments_of(tuning.candidate), shell_words(masked_arguments(tuning.command))),
            Style::Bold);
    }
    if (tuning.needed_budget_ns) {
        return page.paragraph(
            "",
            fmt::format("Nothing was tried: one run takes {}, which leaves no time to confirm a gain. Give --budget "
                        "{}s or more.",
                        format_duration(tuning.baseline_ns), *tuning.needed_budget_ns / 1'000'000'000 + 1),
            Style::Warning);
    }
    page.paragraph("",
                   fmt::format("No setting is confirmed to beat the program as it is, at {}.",
                               format_duration(tuning.baseline_ns)),
                   Style::Bold);
    if (tuning.pairs == 0) return;
    page.paragraph("", fmt::format("{} looked best, but in {} of fresh runs it made {}, which may be noise.",
                                   assignments_of(tuning.candidate), count_of(tuning.pairs, "pair"),
                                   format_change(-tuning.gain.value_or(0))));
}

std::string name_of_run(const RunFigures& run) {
    std::vector<std::string> parts;
    if (!run.commit.empty()) parts.push_back("commit " + run.commit.substr(0, kShortCommit));
    if (!run.label.empty()) parts.push_back(run.label);
    parts.push_back(run.path);
    return fmt::to_string(fmt::join(parts, ", "));
}

void write_runs(Page& page, const History& history, std::size_t first) {
    const Ns longest_ns = std::llrint(std::ranges::max(history.trends.front().values_ns));
    Table table{"lllrrl", {"run", "date", "commit", "workers", "wall time", ""}};
    for (const RunFigures& run : std::span(history.runs).subspan(first)) {
        table.rows.push_back({run.label.empty() ? run.path : run.label,
                              run.date.substr(0, 10) + " " + run.date.substr(11, 5), run.commit.substr(0, kShortCommit),
                              std::to_string(run.workers), format_duration(run.wall_ns),
                              bar(ratio(run.wall_ns, longest_ns), kSweepPlotWidth)});
    }
    if (first > 0) page.line(fmt::format("{} before these; --json lists all", count_of(first, "run")), Style::Faint);
    page.table(std::move(table));
}

void write_trends(Page& page, const History& history, Trend::Kind kind, std::size_t first) {
    std::vector<const Trend*> trends;
    for (const Trend& trend : history.trends) {
        if (trend.kind == kind) trends.push_back(&trend);
    }
    std::ranges::stable_sort(trends, std::greater(),
                             [](const Trend* t) { return std::pair(!t->shifts.empty(), t->values_ns.back()); });
    trends.resize(std::min(trends.size(), kMaxHistoryKernels));
    Table table{"lrrl", {fmt::format("{}, per worker", name_of(kind)), "first", "last", ""}};
    for (const Trend* trend : trends) {
        std::vector<double> shares;
        const double most_ns = std::ranges::max(trend->values_ns);
        for (const double value_ns : std::span(trend->values_ns).subspan(first))
            shares.push_back(ratio(value_ns, most_ns));
        table.rows.push_back({trend->name, duration_of(trend->values_ns.front()), duration_of(trend->values_ns.back()),
                              sparkline(shares)});
    }
    page.blank();
    if (!table.rows.empty()) page.table(std::move(table));
}

void write_shifts_at(Page& page, const History& history, std::size_t run) {
    page.blank();
    page.paragraph("Changed at ", name_of_run(history.runs[run]), Style::Bold);
    for (const Trend& trend : history.trends) {
        const auto shift = std::ranges::find(trend.shifts, run, &Shift::run);
        if (shift == trend.shifts.end()) continue;
        const std::string change =
            shift->before_ns > 0 ? " (" + format_change(ratio(shift->after_ns, shift->before_ns) - 1) + ")" : "";
        page.paragraph(
            "  ",
            fmt::format("{}: from {} to {}{}{}", trend.name, format_duration(shift->before_ns),
                        format_duration(shift->after_ns), change, shift->confirmed ? "" : "; only one run shows it"),
            trend.kind != Trend::Kind::Wall      ? Style::Plain
            : shift->after_ns > shift->before_ns ? Style::Bad
                                                 : Style::Good);
    }
    for (const std::string& what : history.circumstances_at(run))
        page.paragraph("  ", "also changed: " + what, Style::Warning);
}

}  // namespace

std::string assignments_of(const Setting& setting) {
    std::vector<std::string> words;
    for (const auto& [name, value] : setting) words.push_back(fmt::format("{}={}", name, value));
    return shell_words(words);
}

void write_text(Page& page, const Sweep& sweep) {
    write_points(page, sweep);
    write_losses(page, sweep);
    page.blank();
    if (sweep.points.size() > 1) write_best(page, sweep);
    for (const Inflation& found : std::span(sweep.findings).first(std::min(sweep.findings.size(), kMaxInflations)))
        write_inflation(page, found);
    page.blank();
    for (const SweepFailure& failure : sweep.failures)
        page.paragraph("failed: ", failure.name + ": " + failure.reason, Style::Bad);
    for (const std::string& warning : sweep.warnings) page.paragraph("warning: ", warning, Style::Warning);
    if (sweep.noise) page.line("Noise from run to run: " + format_percent(*sweep.noise), Style::Faint);
    page.line("Traces: " + shell_words({sweep.directory}), Style::Faint);
}

void write_text(Page& page, const Tuning& tuning) {
    Table table{"lrrl", {"tried", "runs", "time", ""}};
    for (const Trial& trial : tuning.tried) {
        const double time_ns = median_of({trial.times_ns.begin(), trial.times_ns.end()});
        table.rows.push_back(
            {assignments_of(trial.setting), std::to_string(trial.times_ns.size()),
             trial.rejected.empty() ? duration_of(time_ns) : "-",
             trial.rejected.empty() ? format_change(ratio(time_ns, tuning.baseline_ns) - 1) : "rejected"});
    }
    if (!table.rows.empty()) page.table(std::move(table));
    page.blank();
    write_verdict(page, tuning);
    page.blank();
    for (const Trial& trial : tuning.tried) {
        if (!trial.rejected.empty())
            page.paragraph("rejected: ", fmt::format("with {}, {}", assignments_of(trial.setting), trial.rejected),
                           Style::Warning);
    }
    if (!tuning.untried.empty() && !tuning.needed_budget_ns)
        page.paragraph("note: ", fmt::format("the budget did not reach: {}", fmt::join(tuning.untried, ", ")),
                       Style::Faint);
    if (!tuning.checked)
        page.paragraph("note: ", "the program's results were not compared; --check COMMAND does that", Style::Warning);
}

void write_text(Page& page, const History& history) {
    const std::size_t first = history.runs.size() - std::min(history.runs.size(), kMaxHistoryColumns);
    write_runs(page, history, first);
    for (const Trend::Kind kind : {Trend::Kind::Cause, Trend::Kind::Kernel}) write_trends(page, history, kind, first);
    std::set<std::size_t> changed;
    for (const Trend& trend : history.trends) {
        for (const Shift& shift : trend.shifts) changed.insert(shift.run);
    }
    for (const std::size_t run : changed) write_shifts_at(page, history, run);
    page.blank();
    if (history.runs.size() < kLeastHistoryRuns) {
        page.line(fmt::format("It takes {} runs to tell a change from noise.", kLeastHistoryRuns));
    } else if (changed.empty()) {
        page.line("No change stands out from the noise.", Style::Good);
    }
    for (const std::string& warning : history.warnings) page.paragraph("warning: ", warning, Style::Warning);
}

}  // namespace taskscope
