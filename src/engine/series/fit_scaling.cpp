#include "engine/series/fit_scaling.hpp"

#include "engine/analysis/statistics.hpp"
#include "engine/predict/prediction.hpp"
#include "engine/series/worker_variables.hpp"

namespace taskscope {
namespace {

// The times of a kernel with less of the work are mostly chance.
constexpr double kLeastKernelShare = 0.005;

std::string_view leading_number(std::string_view text) { return text.substr(0, text.find_first_not_of("0123456789")); }

// They may differ where each has its own worker count.
bool same_command(const RunFigures& a, const RunFigures& b) {
    std::string_view x = a.command;
    std::string_view y = b.command;
    while (!x.empty() && !y.empty()) {
        const std::string_view in_x = leading_number(x);
        const std::string_view in_y = leading_number(y);
        const bool counts =
            in_x == std::to_string(a.workers_per_process) && in_y == std::to_string(b.workers_per_process);
        if (in_x != in_y ? !counts : x.front() != y.front()) return false;
        x.remove_prefix(std::max<std::size_t>(in_x.size(), 1));
        y.remove_prefix(std::max<std::size_t>(in_y.size(), 1));
    }
    return x.empty() && y.empty();
}

std::vector<std::string> settings_of(const RunFigures& run) {
    std::vector<std::string> settings = run.environment;
    std::erase_if(settings, [](const std::string& s) { return sets_workers(s.substr(0, s.find('='))); });
    if (run.label.starts_with(std::string(kSweepLabel) + " ")) settings.push_back(run.label);
    return settings;
}

bool same_input(const RunFigures& a, const RunFigures& b) {
    return same_command(a, b) && settings_of(a) == settings_of(b) && a.processor == b.processor &&
           a.workers * b.workers_per_process == b.workers * a.workers_per_process;
}

const RunFigures& first_of(const ScalingSeries& series) { return series.begin()->second.runs.front(); }

// Most of the subject's work lies in kernels that the other has too.
bool same_program(const RunFigures& subject, const RunFigures& other) {
    Ns shared_ns = 0;
    Ns all_ns = 0;
    for (const auto& [id, kernel] : subject.kernels) {
        if (id == kOtherCode) continue;
        all_ns += kernel.total_ns;
        shared_ns += other.kernels.contains(id) ? kernel.total_ns : 0;
    }
    return 2 * shared_ns >= all_ns;
}

const ScalingSeries* most_alike(const RunFigures& subject, const std::vector<ScalingSeries>& all) {
    const auto distance = [&](const ScalingSeries* series) {
        const RunFigures& run = first_of(*series);
        return std::tuple(series->size() < 2, !same_input(subject, run),
                          std::abs(std::log(ratio(run.useful_ns + 1, subject.useful_ns + 1))));
    };
    std::vector<const ScalingSeries*> usable;
    for (const ScalingSeries& series : all) {
        const RunFigures& run = first_of(series);
        const bool tells = series.size() > 1 || (same_input(subject, run) && series.begin()->second.runs.size() > 1);
        if (tells && same_program(subject, run) && run.processor == subject.processor) usable.push_back(&series);
    }
    return usable.empty() ? nullptr : std::ranges::min(usable, {}, distance);
}

// Small kernels share one curve.
void fit_kernels(ScalingFit& fit, const ScalingSeries& series, const RunFigures& reference, const RunFigures& subject) {
    const auto is_small = [&](const std::string& id) {
        return ratio(reference.total_ns_of(id), reference.useful_ns) < kLeastKernelShare;
    };
    const auto curve_of = [&](auto time_ns_of) {
        ScalingFit::Curve curve;
        const auto own_ns = static_cast<double>(time_ns_of(reference));
        for (const auto& [count, repeats] : series)
            curve.push_back(own_ns > 0 ? std::max(0.01, median_of(repeats.each(time_ns_of)) / own_ns) : 1);
        return curve;
    };
    const ScalingFit::Curve of_small = curve_of([&](const RunFigures& run) {
        Ns total_ns = 0;
        for (const auto& [id, kernel] : reference.kernels) total_ns += is_small(id) ? run.total_ns_of(id) : 0;
        return total_ns;
    });
    for (const RunFigures* run : {&reference, &subject}) {
        for (const auto& entry : run->kernels) {
            const std::string& id = entry.first;
            // What the swept input hardly ran says nothing of a kernel that matters to the subject.
            // Nor does it of the serial code, which can be long before the workers start and its time counts.
            if (is_small(id) &&
                (id == kOtherCode || ratio(subject.total_ns_of(id), subject.useful_ns) > 10 * kLeastKernelShare))
                continue;
            fit.slowdowns[id == kOtherCode ? "" : entry.second.name] =
                is_small(id) ? of_small : curve_of([&](const RunFigures& other) { return other.total_ns_of(id); });
        }
    }
}

// What is left between the measured times and a replay with the measured kernels is the runtime's.
void fit_runtime(ScalingFit& fit, const ScalingSeries& series, const OpenTrace& reference) {
    fit.runtime_shares.assign(fit.workers.size(), 0);
    if (!reference.baseline() || !reference.baseline()->trusted()) return;
    ScalingFit::Curve shares;
    for (const auto& [count, repeats] : series) {
        const Prediction replayed = predict(*reference.model(), *reference.baseline(), {.workers = count, .fit = &fit});
        shares.push_back(replayed.predicted_ns ? ratio(repeats.median_ns(), *replayed.predicted_ns) - 1 : 0);
    }
    fit.runtime_shares = shares;
}

// Of a slowdown that another input had. What noise may have made of it counts for less; and work that got faster on
// more workers did so by fitting into their caches, which is a matter of that input.
double believed(double slowdown, bool on_more_workers, const ScalingFit& fit) {
    if ((slowdown > 1) != on_more_workers) return 1;
    constexpr double kVarianceOfMedian = 1.57;
    const double chance =
        2 * kVarianceOfMedian * std::pow(fit.noise.value_or(0), 2) / ratio(fit.runs, fit.workers.size());
    const double seen = std::pow(std::log(slowdown), 2);
    return std::pow(slowdown, ratio(seen, seen + chance));
}

// The subject keeps its own speed on its own count, and pays for the runtime by its own rate of tasks and loops.
void carry_over(ScalingFit& fit, const RunFigures& reference, const RunFigures& subject) {
    for (auto& [name, curve] : fit.slowdowns) {
        const double own = fit.at(curve, subject.workers_per_process);
        for (std::size_t i = 0; i < curve.size(); ++i)
            curve[i] = believed(curve[i] / own, fit.workers[i] > subject.workers_per_process, fit);
    }
    const double own_share = fit.at(fit.runtime_shares, subject.workers_per_process);
    const double rate =
        ratio(subject.events + 1, subject.useful_ns + 1) / ratio(reference.events + 1, reference.useful_ns + 1);
    for (double& share : fit.runtime_shares) share = ((1 + share) / (1 + own_share) - 1) * std::min(1.0, rate);
    fit.outgrows_cache = subject.exceeds_cache && !reference.exceeds_cache;
}

}  // namespace

std::vector<ScalingSeries> series_of(std::vector<RunFigures> runs) {
    std::vector<ScalingSeries> all;
    for (RunFigures& run : runs) {
        const auto found =
            std::ranges::find_if(all, [&](const ScalingSeries& s) { return same_input(first_of(s), run); });
        (found != all.end() ? *found : all.emplace_back())[run.workers_per_process].runs.push_back(std::move(run));
    }
    return all;
}

const RunFigures& representative_of(const std::vector<ScalingSeries>& all) {
    const auto fastest_ns = [](const ScalingSeries& series) {
        Ns least_ns = kNever;
        for (const auto& [count, repeats] : series) least_ns = std::min(least_ns, repeats.median_ns());
        return least_ns;
    };
    return std::ranges::min_element(all, {}, fastest_ns)->rbegin()->second.median_run();
}

Available<ScalingFit> fit_scaling(const OpenTrace& open, const RunFigures& subject,
                                  const std::vector<ScalingSeries>& all,
                                  const std::function<Trace(const std::string&)>& open_trace) {
    const ScalingSeries* series = most_alike(subject, all);
    if (series == nullptr)
        return Unavailable{
            "no two of them ran this program on this kind of machine, with one input and other worker counts"};
    ScalingFit fit{.same_input = same_input(subject, first_of(*series))};
    std::vector<const Repeats*> groups;
    for (const auto& [count, repeats] : *series) {
        const RunFigures& run = repeats.median_run();
        const Ns alone_ns = run.total_ns_of(kOtherCode);
        fit.workers.push_back(count);
        fit.busy_workers.push_back(std::clamp(ratio(run.useful_ns - alone_ns, std::max<Ns>(1, run.wall_ns - alone_ns)),
                                              1.0, static_cast<double>(std::max<std::size_t>(count, 1))));
        fit.runs += repeats.runs.size();
        groups.push_back(&repeats);
    }
    fit.noise = noise_of(groups);
    const RunFigures& reference =
        fit.same_input ? subject : series->at(fit.nearest_count(subject.workers_per_process)).median_run();
    fit_kernels(fit, *series, reference, subject);
    if (fit.same_input) {
        fit_runtime(fit, *series, open);
    } else {
        fit_runtime(fit, *series, OpenTrace(open_trace(reference.path)));
        carry_over(fit, reference, subject);
    }
    return fit;
}

}  // namespace taskscope
