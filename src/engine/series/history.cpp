#include "engine/series/history.hpp"

#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

constexpr double kLeastShift = 0.05;
constexpr double kLeastShiftOfOneRun = 0.15;
constexpr double kDeviations = 4;
constexpr double kLeastDeviation = 0.01;
constexpr double kMedianGapInDeviations = 0.954;  // between two draws from one normal distribution
// Of the usual wall time. A cause has to move by 2% of that, and a kernel by 1%.
constexpr double kCauseFloor = 0.4;
constexpr double kKernelFloor = 0.2;
constexpr double kLeastListedShare = 0.01;

double deviation_of(const std::vector<double>& values) {
    std::vector<double> gaps;
    for (std::size_t i = 1; i < values.size(); ++i) gaps.push_back(std::abs(values[i] - values[i - 1]));
    return std::max(kLeastDeviation, median_of(gaps) / kMedianGapInDeviations);
}

// The median of three removes a lone disturbed run, and leaves a shift where it is.
std::vector<double> without_lone_runs(const std::vector<double>& values) {
    std::vector<double> smooth = values;
    for (std::size_t i = 1; i + 1 < values.size(); ++i)
        smooth[i] = median_of({values[i - 1], values[i], values[i + 1]});
    return smooth;
}

struct Level {
    std::size_t first = 0;
    std::size_t count = 1;
    double sum = 0;
};

// Starts with a level for each run, and joins the neighbours that are most alike until all that are left differ.
std::vector<Level> levels_of(const std::vector<double>& logarithms) {
    const double deviation = deviation_of(logarithms);
    std::vector<Level> levels;
    for (const double value : without_lone_runs(logarithms)) levels.push_back({levels.size(), 1, value});
    const auto significance = [&](std::size_t i) {
        const Level& a = levels[i];
        const Level& b = levels[i + 1];
        const double least = std::min(a.count, b.count) > 1 ? kLeastShift : kLeastShiftOfOneRun;
        return std::abs(ratio(a.sum, a.count) - ratio(b.sum, b.count)) /
               std::max(least, kDeviations * deviation * std::sqrt(ratio(1, a.count) + ratio(1, b.count)));
    };
    while (levels.size() > 1) {
        std::size_t closest = 0;
        for (std::size_t i = 1; i + 1 < levels.size(); ++i)
            closest = significance(i) < significance(closest) ? i : closest;
        if (significance(closest) > 1) break;
        levels[closest].count += levels[closest + 1].count;
        levels[closest].sum += levels[closest + 1].sum;
        levels.erase(levels.begin() + static_cast<std::ptrdiff_t>(closest) + 1);
    }
    return levels;
}

}  // namespace

std::vector<Shift> shifts_in(const std::vector<double>& values_ns, double floor_ns) {
    if (values_ns.size() < kLeastHistoryRuns) return {};
    std::vector<double> logarithms = values_ns;
    for (double& value : logarithms) value = std::log(value + floor_ns + 1);
    const std::vector<Level> levels = levels_of(logarithms);
    const auto median_ns = [&](const Level& level) {
        const std::span own = std::span(values_ns).subspan(level.first, level.count);
        return std::llrint(median_of({own.begin(), own.end()}));
    };
    std::vector<Shift> shifts;
    for (std::size_t i = 1; i < levels.size(); ++i) {
        shifts.push_back({levels[i].first, median_ns(levels[i - 1]), median_ns(levels[i]),
                          std::min(levels[i - 1].count, levels[i].count) > 1});
    }
    return shifts;
}

std::string_view name_of(Trend::Kind kind) {
    if (kind == Trend::Kind::Wall) return "wall";
    return kind == Trend::Kind::Cause ? "cause" : "kernel";
}

std::vector<std::string> History::circumstances_at(std::size_t run) const {
    const RunFigures& before = runs[run - 1];
    const RunFigures& now = runs[run];
    std::vector<std::string> changed;
    if (before.workers != now.workers)
        changed.push_back(fmt::format("the workers, from {} to {}", before.workers, now.workers));
    if (before.command != now.command) changed.emplace_back("the command line");
    if (before.environment != now.environment) changed.emplace_back("the runtime's settings");
    if (before.processor != now.processor) changed.emplace_back("the processor");
    return changed;
}

History history_of(std::vector<RunFigures> runs, std::vector<std::string> warnings) {
    std::ranges::stable_sort(runs, {}, &RunFigures::date);
    Repeats all{std::move(runs)};
    const auto usual_ns = static_cast<double>(all.median_ns());
    History history{.warnings = std::move(warnings)};
    const auto add = [&](Trend::Kind kind, std::string_view name, double floor, auto figure) {
        std::vector<double> values_ns = all.each(figure);
        if (kind != Trend::Kind::Wall && std::ranges::max(values_ns) < kLeastListedShare * usual_ns) return;
        std::vector<Shift> shifts = shifts_in(values_ns, floor * usual_ns);
        history.trends.push_back({kind, std::string(name), std::move(values_ns), std::move(shifts)});
    };
    add(Trend::Kind::Wall, "wall time", 0, &RunFigures::wall_ns);
    for (const Cause cause : kCauses)
        add(Trend::Kind::Cause, name_of(cause), kCauseFloor,
            [&](const RunFigures& run) { return ratio(run.time[cause], run.workers); });
    std::map<std::string, std::string> names;  // the latest of each id
    for (const RunFigures& run : all.runs) {
        for (const auto& [id, kernel] : run.kernels) names[id] = kernel.name;
    }
    for (const auto& named : names) {
        add(Trend::Kind::Kernel, named.second, kKernelFloor,
            [&](const RunFigures& run) { return ratio(run.total_ns_of(named.first), run.workers); });
    }
    history.runs = std::move(all.runs);
    return history;
}

}  // namespace taskscope
