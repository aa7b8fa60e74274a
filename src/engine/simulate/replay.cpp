#include "engine/simulate/replay.hpp"

#include "engine/analysis/loops.hpp"
#include "engine/analysis/sampled_strands.hpp"
#include "engine/simulate/divide_loops.hpp"
#include "trace/model/window.hpp"

namespace taskscope {
namespace {

Ns area_bound_ns(const ReplayModel& model, const Costs& costs) {
    const Process& process = model.process;
    std::vector<Ns> work_by_kind(model.workers_by_kind.size());
    for (const StrandId strand : process.strands.ids()) {
        if (model.plans[strand].role != StrandRole::OffWorker &&
            process.tasks.kind[process.strands.task[strand]] != TaskKind::Helper)
            work_by_kind[model.kind_of(strand)] += costs.work_ns[strand];
    }
    Ns bound_ns = 0;
    for (std::size_t kind = 0; kind < work_by_kind.size(); ++kind)
        bound_ns = std::max(
            bound_ns, work_by_kind[kind] / static_cast<Ns>(kind == 0 ? costs.workers : model.workers_by_kind[kind]));
    return bound_ns;
}

void speed_up_loop(const ReplayModel& model, Costs& costs, const std::string& name, double factor) {
    const Loops loops = loops_of(model.process, model.graph);
    const std::vector<bool> chosen = loops.named(name);
    for (const LoopPiece& piece : loops.pieces) {
        if (chosen[piece.loop])
            shorten_share(costs.work_ns, *piece.share, scaled(piece.time_ns - piece.requests_ns, 1 - 1 / factor));
    }
}

void speed_up_collective(const ReplayModel& model, Costs& costs, StrandId strand, double factor) {
    if (model.call_ns.empty() || model.process.devices.operation_of(model.process.strands.task[strand]) == nullptr)
        return;
    if (costs.call_ns.empty()) costs.call_ns = model.call_ns;
    costs.call_ns.scale(strand, 1 / factor);
}

void speed_up_regions(const Process& process, Costs& costs, LabelId name, double factor) {
    for (const Thread& thread : process.threads) {
        std::vector<Interval> inside;
        for (const Region& region : thread.regions) {
            if (region.name == name) inside.push_back(region.interval);
        }
        for (const FoldedCalls& calls : thread.folded_calls) {
            if (calls.name == name) inside.push_back({calls.begin_ns, calls.begin_ns + calls.estimated_ns});
        }
        for (const Interval& interval : united(std::move(inside)))
            shorten_within(process, thread, interval, 1 - 1 / factor, costs);
    }
}

}  // namespace

void shorten_within(const Process& process, const Thread& thread, const Interval& interval, double share,
                    Costs& costs) {
    StrandId strand =
        thread.strands.partition_point([&](StrandId s) { return process.strands.end_ns[s] <= interval.begin_ns; });
    for (; strand != thread.strands.last && process.strands.begin_ns[strand] < interval.end_ns; strand = strand + 1)
        costs.work_ns.shorten(strand, scaled(process.strands.interval(strand).overlap_ns(interval), share));
}

Available<Baseline> replay_baseline(const RunModel& model) {
    const std::optional<Ns> simulated_ns = simulate(model, model.observed_costs());
    if (!simulated_ns)
        return Unavailable{"the replay deadlocks: the program orders its tasks in a way that was not observed"};
    if (*simulated_ns == 0) return Unavailable{"nothing ran"};
    return Baseline{*simulated_ns, std::abs(ratio(*simulated_ns, model.observed_ns) - 1)};
}

std::optional<Ns> predicted_ns(const RunModel& model, const Baseline& baseline, const RunCosts& costs) {
    const std::optional<Ns> time_ns = simulate(model, costs);
    return time_ns ? std::optional(scaled(model.observed_ns, ratio(*time_ns, baseline.simulated_ns))) : std::nullopt;
}

Ns lower_bound_ns(const RunModel& model, const RunCosts& costs) {
    const RunGraph& graph = model.graph;
    const auto costs_of = [&](const RunGraph::Part& part) -> const Costs& {
        return costs.parts[static_cast<std::size_t>(&part - graph.parts().data())];
    };
    Ns bound_ns = span_of(graph, [&](const RunGraph::Part& part, StrandId strand) {
        return part.process.tasks.kind[part.process.strands.task[strand]] == TaskKind::Helper
                   ? 0
                   : costs_of(part).work_ns[strand];
    });
    std::map<std::size_t, Ns> by_lane_ns;
    for (std::size_t i = 0; i < model.parts.size(); ++i) {
        Ns& lane_ns = by_lane_ns[model.parts.size() > 1 ? graph.succession.lane(graph.parts()[i].index) : 0];
        bound_ns = std::max(bound_ns, lane_ns += area_bound_ns(model.parts[i], costs.parts[i]));
    }
    return bound_ns;
}

bool change_workers(const ReplayModel& model, Costs& costs, std::size_t workers) {
    costs.workers = workers;
    return workers != model.observed.workers &&
           ratio(divide_loops(model, costs, workers), model.process.duration_ns) > 0.01;
}

void speed_up(const RunModel& model, RunCosts& costs, const std::string& name, double factor) {
    for (std::size_t i = 0; i < model.parts.size(); ++i) {
        const Process& process = model.parts[i].process;
        const auto found = std::find_if(process.labels.begin(), process.labels.end(),
                                        [&](const Label& label) { return label.name == name; });
        if (found == process.labels.end()) {
            speed_up_loop(model.parts[i], costs.parts[i], name, factor);
            speed_up_function(process, name, factor, costs.parts[i].work_ns);
            continue;
        }
        const LabelId label(static_cast<std::size_t>(found - process.labels.begin()));
        bool is_kernel = false;
        for (const StrandId strand : process.strands.ids()) {
            const TaskId task = process.strands.task[strand];
            const bool named =
                process.tasks.kind[task] == TaskKind::Explicit || process.tasks.kind[task] == TaskKind::Member;
            if (!named || process.tasks.kernel[task] != label) continue;
            costs.parts[i].work_ns.scale(strand, 1 / factor);
            is_kernel = true;
            speed_up_collective(model.parts[i], costs.parts[i], strand, factor);
        }
        if (is_kernel) continue;
        speed_up_regions(process, costs.parts[i], label, factor);
        speed_up_loop(model.parts[i], costs.parts[i], name, factor);
    }
}

}  // namespace taskscope
