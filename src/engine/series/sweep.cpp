#include "engine/series/sweep.hpp"

#include <set>

#include "base/text.hpp"
#include "engine/analysis/statistics.hpp"
#include "engine/series/inflation.hpp"

namespace taskscope {
namespace {

using Groups = std::map<std::vector<std::pair<std::string, std::string>>, std::vector<std::size_t>>;

// By their settings, but for the one at `ignored`.
Groups groups_of(const Sweep& sweep, std::optional<std::size_t> ignored) {
    Groups groups;
    for (std::size_t i = 0; i < sweep.points.size(); ++i) {
        auto settings = sweep.points[i].settings;
        if (ignored) settings[*ignored].second.clear();
        groups[settings].push_back(i);
    }
    return groups;
}

// Those that differ only in their workers, which a varied name may set too, as in `mpirun -np {N}`.
Groups scaling_groups_of(const Sweep& sweep) {
    const SweepPoint& first = sweep.points.front();
    for (std::size_t varied = 0; !first.asked_workers && varied < first.settings.size(); ++varied) {
        Groups groups = groups_of(sweep, varied);
        const auto differ_in_workers = [&](const Groups::value_type& group) {
            std::set<std::size_t> counts;
            for (const std::size_t i : group.second) counts.insert(sweep.points[i].workers());
            return counts.size() > 1 && counts.size() == group.second.size();
        };
        if (std::ranges::all_of(groups, differ_in_workers)) return groups;
    }
    return groups_of(sweep, std::nullopt);
}

void compare(SweepPoint& point, const SweepPoint& base) {
    const auto median = [](const SweepPoint& of, auto figure) { return median_of(of.repeats.each(figure)); };
    const auto per_worker_ns = [&](auto figure) {
        return std::llrint(ratio(median(point, figure) - median(base, figure), point.workers()));
    };
    point.speedup = ratio(base.repeats.median_ns(), point.repeats.median_ns());
    point.computation = ratio(median(base, &RunFigures::useful_ns), median(point, &RunFigures::useful_ns));
    point.lost.inflation_ns = per_worker_ns(&RunFigures::useful_ns);
    point.lost.runtime_ns = per_worker_ns([](const RunFigures& run) { return run.time[Cause::Runtime]; });
    const Ns ideal_ns =
        scaled(base.repeats.median_ns(), point.workers() > 0 ? ratio(base.workers(), point.workers()) : 1);
    point.lost.idle_ns = point.repeats.median_ns() - ideal_ns - point.lost.inflation_ns - point.lost.runtime_ns;
}

void choose_best(Sweep& sweep) {
    const auto best =
        std::ranges::min_element(sweep.points, {}, [](const SweepPoint& p) { return p.repeats.median_ns(); });
    sweep.best = static_cast<std::size_t>(best - sweep.points.begin());
    std::vector<const Repeats*> groups;
    for (std::size_t i = 0; i < sweep.points.size(); ++i) {
        const Repeats& own = sweep.points[i].repeats;
        groups.push_back(&own);
        if (i != sweep.best &&
            !is_clearly_larger(best->repeats.each(&RunFigures::wall_ns), own.each(&RunFigures::wall_ns)))
            sweep.tied.push_back(i);
    }
    sweep.noise = noise_of(groups);
}

void add_warnings(Sweep& sweep) {
    const auto warn_of = [&](auto is_wrong, auto words) {
        const auto point = std::ranges::find_if(sweep.points, is_wrong);
        if (point != sweep.points.end())
            sweep.warnings.push_back(fmt::format("with {}, {}", point->name, words(*point)));
    };
    warn_of(
        [](const SweepPoint& p) {
            return p.asked_workers && p.asked_workers != p.workers() &&
                   p.asked_workers != p.repeats.median_run().workers_per_process;
        },
        [](const SweepPoint& p) {
            return fmt::format("the run had {}. If an argument sets them, write {{workers}} in its place",
                               count_of(p.workers(), "worker"));
        });
    warn_of([](const SweepPoint& p) { return !std::ranges::all_of(p.repeats.runs, &RunFigures::complete); },
            [](const SweepPoint& /*point*/) { return "a trace is incomplete, so only its wall time can be trusted"; });
}

}  // namespace

void analyse(Sweep& sweep) {
    for (auto& [settings, members] : scaling_groups_of(sweep)) {
        std::ranges::stable_sort(members, {}, [&](std::size_t i) { return sweep.points[i].workers(); });
        const SweepPoint& base = sweep.points[members.front()];
        for (const std::size_t i : members) {
            sweep.points[i].base = members.front();
            compare(sweep.points[i], base);
        }
        const SweepPoint& widest = sweep.points[members.back()];
        if (std::optional<Inflation> found =
                widest.workers() > base.workers() ? find_inflation(base, widest) : std::nullopt) {
            found->point = members.back();
            sweep.findings.push_back(std::move(*found));
        }
    }
    std::ranges::stable_sort(sweep.findings, {},
                             [&](const Inflation& f) { return sweep.points[f.point].repeats.median_ns(); });
    choose_best(sweep);
    add_warnings(sweep);
}

}  // namespace taskscope
