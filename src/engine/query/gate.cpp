#include "engine/query/gate.hpp"

#include <fmt/core.h>
#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "engine/analysis/kernel_ids.hpp"
#include "engine/analysis/statistics.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kMaxSensibleRuns = 10'000;

// Of ln(B / A).
Estimate estimate_change(std::vector<double> a, std::vector<double> b, bool paired) {
    for (double& value : a) value = std::log(std::max(value, 1.0));
    for (double& value : b) value = std::log(std::max(value, 1.0));
    if (!paired) return estimate_difference(a, b);
    for (std::size_t i = 0; i < b.size(); ++i) b[i] -= a[i];
    return estimate_mean(b);
}

Verdict verdict_of(const Estimate& estimate, double limit) {
    if (estimate.lower_bound() > limit) return Verdict::Regression;
    return estimate.upper_bound() < limit ? Verdict::Pass : Verdict::Inconclusive;
}

// Were the mean and the noise to stay as they are.
std::optional<std::size_t> runs_to_decide(const Estimate& estimate, std::size_t runs, double limit) {
    for (std::size_t more = runs + 1; more <= kMaxSensibleRuns; more += 1 + more / 50) {
        const Estimate then{estimate.mean, estimate.standard_error * std::sqrt(ratio(runs, more)),
                            estimate.degrees_of_freedom * ratio(more - 1, runs - 1)};
        if (verdict_of(then, limit) != Verdict::Inconclusive) return more;
    }
    return std::nullopt;
}

std::vector<double> means_of(const std::vector<RunMeasure>& runs, const std::string& kernel) {
    std::vector<double> means;
    for (const RunMeasure& run : runs) {
        if (const auto found = run.kernels.find(kernel); found != run.kernels.end())
            means.push_back(found->second.mean_ns);
    }
    return means;
}

std::vector<KernelRegression> slower_kernels(const std::vector<RunMeasure>& a, const std::vector<RunMeasure>& b,
                                             const GateSettings& settings, std::vector<std::string>& unmatched) {
    std::map<std::string, std::string> names;
    for (const auto* side : {&a, &b}) {
        for (const RunMeasure& run : *side) {
            for (const auto& [id, kernel] : run.kernels) names[id] = kernel.name;
        }
    }
    std::vector<KernelRegression> tested;
    std::vector<double> p_values;
    for (const auto& [kernel, name] : names) {
        const std::vector<double> in_a = means_of(a, kernel);
        const std::vector<double> in_b = means_of(b, kernel);
        if (in_a.size() != a.size() || in_b.size() != b.size()) {
            unmatched.push_back(name);
            continue;
        }
        const Estimate estimate = estimate_change(in_a, in_b, settings.paired);
        tested.push_back({name, std::expm1(estimate.mean)});
        p_values.push_back(estimate.p_value_above(std::log1p(settings.tolerance)));
    }
    const std::vector<bool> rejected = holm_rejections(p_values);
    std::vector<KernelRegression> slower;
    for (std::size_t i = 0; i < tested.size(); ++i) {
        if (rejected[i]) slower.push_back(tested[i]);
    }
    return slower;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
    if (verdict == Verdict::Inconclusive) return "inconclusive";
    return verdict == Verdict::Pass ? "pass" : "regression";
}

RunMeasure measure_run(const Trace& trace) {
    using Sums = std::map<std::uint64_t, std::pair<Ns, std::uint64_t>>;  // time and calls, by size class
    RunMeasure measure{trace.wall_ns()};
    for (const TaskKind kind : {TaskKind::Explicit, TaskKind::Member}) {
        std::map<std::string_view, Sums> by_name;
        for (const Process& process : trace.processes) {
            const TaskTable& tasks = process.tasks;
            Column<LabelId, Sums*> by_label(process.labels.size(), nullptr);
            for (const TaskId task : tasks.ids()) {
                if (tasks.kind[task] != kind || !tasks.has(task, task_flag::kFinished) ||
                    tasks.has(task, task_flag::kOutsideWindow))
                    continue;
                std::uint64_t bytes = 0;
                for (const Access access : tasks.accesses[task]) bytes += process.data[access.data()].bytes;
                Sums*& sums = by_label[tasks.kernel[task]];
                if (sums == nullptr) sums = &by_name[process.kernel_of(task).name];
                auto& [total_ns, calls] = (*sums)[std::bit_floor(bytes)];
                total_ns += process.own_ns(task);
                calls += kind == TaskKind::Member ? process.executions_of(tasks.parent[task]) : 1;
            }
        }
        std::vector<std::string_view> names;
        names.reserve(by_name.size());
        for (const auto& [name, sums] : by_name) names.push_back(name);
        const std::vector<std::string> ids = ids_of(names);
        for (std::size_t i = 0; i < ids.size(); ++i) {
            for (const auto& [bytes, sum] : by_name[names[i]]) {
                const auto qualified = [&, size = bytes](std::string_view name) {
                    return fmt::format("{}{}{}", kind == TaskKind::Member ? "parallel " : "", name,
                                       size == 0 ? "" : " on " + format_bytes(size) + " or more");
                };
                measure.kernels[qualified(ids[i])] = {qualified(names[i]), ratio(sum.first, sum.second)};
            }
        }
    }
    return measure;
}

GateResult judge(const std::vector<RunMeasure>& a, const std::vector<RunMeasure>& b, const GateSettings& settings) {
    GateResult result{.settings = settings};
    for (const RunMeasure& run : a) result.a_ns.push_back(run.wall_ns);
    for (const RunMeasure& run : b) result.b_ns.push_back(run.wall_ns);
    const Estimate estimate = estimate_change({result.a_ns.begin(), result.a_ns.end()},
                                              {result.b_ns.begin(), result.b_ns.end()}, settings.paired);
    const double limit = std::log1p(settings.tolerance);
    result.change = std::expm1(estimate.mean);
    result.lower = std::expm1(estimate.lower_bound());
    result.upper = std::expm1(estimate.upper_bound());
    result.verdict = verdict_of(estimate, limit);
    if (settings.kernels) result.slower_kernels = slower_kernels(a, b, settings, result.unmatched_kernels);
    if (!result.slower_kernels.empty()) result.verdict = Verdict::Regression;
    if (result.verdict == Verdict::Inconclusive)
        result.runs_needed = runs_to_decide(estimate, std::min(a.size(), b.size()), limit);
    return result;
}

}  // namespace taskscope
