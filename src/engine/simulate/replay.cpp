#include "engine/simulate/replay.hpp"

#include "base/parallel.hpp"

namespace taskscope {
namespace {

// GCC compiles `master` to a plain test, so one member holding all the work is the only sign of it.
constexpr double kLoneWorkShare = 0.98;

Ns lower_bound_ns(const ReplayModel& model, const Costs& costs) {
    const Process& process = model.process;
    Weights weights = costs.work_ns;
    std::vector<Ns> work_by_kind(model.workers_by_kind.size());
    for (const StrandId strand : weights.ids()) {
        if (process.tasks.kind[process.strands.task[strand]] == TaskKind::Helper) weights.set(strand, 0);
        if (model.plans[strand].role != StrandRole::OffWorker) work_by_kind[model.kind_of(strand)] += weights[strand];
    }
    const Column<NodeId, Ns> paths = heaviest_paths_from(model.graph, weights);
    Ns bound_ns = paths.empty() ? 0 : *std::max_element(paths.begin(), paths.end());
    for (std::size_t kind = 0; kind < work_by_kind.size(); ++kind) {
        bound_ns = std::max(
            bound_ns, work_by_kind[kind] / static_cast<Ns>(kind == 0 ? costs.workers : model.workers_by_kind[kind]));
    }
    return bound_ns;
}

}  // namespace

Available<Baseline> replay_baseline(const ReplayModel& model) {
    const std::optional<Ns> simulated_ns = simulate(model, model.observed);
    if (!simulated_ns)
        return Unavailable{"the replay deadlocks: the program orders its tasks in a way that was not observed"};
    if (*simulated_ns == 0) return Unavailable{"nothing ran"};
    return Baseline{*simulated_ns, std::abs(ratio(*simulated_ns, model.process.duration_ns) - 1)};
}

bool change_workers(const ReplayModel& model, Costs& costs, std::size_t workers) {
    const std::size_t observed = model.observed.workers;
    costs.workers = workers;
    if (workers == observed) return false;
    const TaskTable& tasks = model.process.tasks;
    Ns divided_ns = 0;
    for (const TeamSegment& segment : model.graph.segments) {
        const TaskId opener = tasks.parent[segment.team];
        if (segment.members != observed || segment.shares.size() != observed || !opener ||
            tasks.kind[opener] != TaskKind::Thread)
            continue;
        Ns total_ns = 0;
        Ns longest_ns = 0;
        for (const StrandId share : segment.shares) {
            total_ns += costs.work_ns[share];
            longest_ns = std::max(longest_ns, costs.work_ns[share]);
        }
        if (observed > 1 && ratio(longest_ns, total_ns) > kLoneWorkShare) continue;
        // Members that the run did not have are not simulated: they would do just what these do.
        for (const StrandId share : segment.shares)
            costs.work_ns.set(share, model.seat_of(share).rank < workers ? total_ns / static_cast<Ns>(workers) : 0);
        divided_ns += total_ns;
    }
    return ratio(divided_ns, model.process.duration_ns) > 0.01;
}

void speed_up_kernel(const ReplayModel& model, Costs& costs, LabelId kernel, double factor) {
    const Process& process = model.process;
    for (const StrandId strand : process.strands.ids()) {
        const TaskId task = process.strands.task[strand];
        const bool named =
            process.tasks.kind[task] == TaskKind::Explicit || process.tasks.kind[task] == TaskKind::Member;
        if (named && process.tasks.kernel[task] == kernel) costs.work_ns.scale(strand, 1 / factor);
    }
}

Prediction predict(const ReplayModel& model, const Baseline& baseline, const WhatIf& what_if) {
    Costs costs = model.observed;
    for (const auto& [kernel, factor] : what_if.speedups) speed_up_kernel(model, costs, kernel, factor);
    Prediction prediction{what_if.workers.value_or(costs.workers)};
    prediction.divided_loops = change_workers(model, costs, prediction.workers);
    prediction.bound_ns = lower_bound_ns(model, costs);
    if (!baseline.trusted()) return prediction;

    // Where tasks wait for their children, the schedule also turns on races that differ from run to run.
    constexpr std::array kClaimFactors{0.0, 0.02, 0.1, 10.0};
    std::vector<std::optional<Ns>> times(kAllSchedulings.size() +
                                         (costs.claim_delay_ns > 0 ? kClaimFactors.size() : 0));
    parallel_for(times.size(), [&](std::size_t i) {
        Costs variant = costs;
        if (i < kAllSchedulings.size()) {
            variant.scheduling = kAllSchedulings[i];
        } else {
            variant.claim_delay_ns = scaled(costs.claim_delay_ns, kClaimFactors[i - kAllSchedulings.size()]);
        }
        if (const std::optional<Ns> time_ns = simulate(model, variant)) {
            times[i] = std::max(prediction.bound_ns,
                                scaled(model.process.duration_ns, ratio(*time_ns, baseline.simulated_ns)));
        }
    });
    if (!times.front()) return prediction;
    prediction.predicted_ns = prediction.low_ns = prediction.high_ns = times.front();
    for (const std::optional<Ns>& time_ns : times) {
        if (!time_ns) continue;
        prediction.low_ns = std::min(prediction.low_ns, time_ns);
        prediction.high_ns = std::max(prediction.high_ns, time_ns);
    }
    return prediction;
}

}  // namespace taskscope
