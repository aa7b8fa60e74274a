#include "engine/query/loop_query.hpp"

#include <set>

#include "base/text.hpp"
#include "engine/query/selection.hpp"

namespace taskscope {
namespace {

std::vector<std::string> names_containing(const std::vector<std::string>& names, const std::string& part) {
    std::set<std::string> found;
    for (const std::string& name : names) {
        if (name.find(part) != std::string::npos) found.insert(name);
    }
    return {found.begin(), found.end()};
}

std::string verdict_on(const LoopExplanation& explanation) {
    const LoopTotals& all = explanation.all;
    if (!all.is_weighed) return "Its threads also start tasks or teams, or communicate, so only its work is known.";
    const auto share = [&](Ns time_ns) { return format_percent(ratio(time_ns, all.length_ns())); };
    constexpr double kNotableLoss = 0.1;
    if (ratio(std::max(all.imbalance_ns, all.runtime_ns), all.length_ns()) < kNotableLoss)
        return fmt::format("Its work takes {} of its time, on {}.", share(all.mean_work_ns),
                           count_of(all.threads, "thread"));
    if (all.imbalance_ns >= all.runtime_ns) {
        const auto busiest = std::max_element(explanation.by_worker_ns.begin(), explanation.by_worker_ns.end(),
                                              [](const auto& a, const auto& b) { return a.second < b.second; });
        return fmt::format("It loses {} of its time to imbalance; {} has the most work.", share(all.imbalance_ns),
                           busiest->first);
    }
    return fmt::format("It loses {} of its time to the runtime, mostly in {}.", share(all.runtime_ns),
                       2 * all.mean_requests_ns > all.runtime_ns ? "handing out iterations" : "starting and ending it");
}

}  // namespace

void LoopNames::add(const Process& process, const StrandGraph* graph) {
    std::set<LabelId> labels;
    for (const TaskId task : process.tasks.ids()) {
        if (process.tasks.kind[task] == TaskKind::Team) labels.insert(process.tasks.kernel[task]);
    }
    for (const LabelId label : labels) regions.push_back(process.labels[label].name);
    if (graph == nullptr) return;
    for (const LoopTotals& loop : loops_of(process, *graph).all) loops.push_back(loop.name);
}

bool LoopNames::any_contains(const std::string& name) const {
    return !names_containing(loops, name).empty() || !names_containing(regions, name).empty();
}

std::string LoopNames::whole_name(const std::string& name) const {
    std::set<std::string> known(loops.begin(), loops.end());
    known.insert(regions.begin(), regions.end());
    if (known.contains(name)) return name;
    for (const auto* names : {&loops, &regions}) {
        if (const std::vector<std::string> found = names_containing(*names, name); found.size() == 1)
            return found.front();
    }
    const std::vector<std::string> all(known.begin(), known.end());
    return all[find_name(all, name, "loop or parallel region")];
}

std::vector<Interval> intervals_of_loop(const Process& process, const std::string& name) {
    std::vector<Interval> intervals;
    bool has_teams = false;
    for (const TaskId task : process.tasks.ids()) {
        if (process.tasks.kind[task] != TaskKind::Team) continue;
        has_teams = true;
        if (process.kernel_of(task).name == name) intervals.push_back(life_of_team(process, task));
    }
    if (!has_teams || !intervals.empty()) return intervals;
    const Available<StrandGraph> graph = build_strand_graph(process);
    if (!graph) return {};
    const Loops loops = loops_of(process, *graph);
    const std::vector<bool> chosen = loops.named(name);
    for (const LoopPiece& piece : loops.pieces) {
        if (!chosen[piece.loop]) continue;
        intervals.push_back(
            {graph->ready_ns[node_of(piece.share->strands.first)], piece.share->interval(process.strands).end_ns});
    }
    return intervals;
}

Available<LoopExplanation> explain_loop(const Process& process, const StrandGraph& graph, const std::string& name) {
    const Loops loops = loops_of(process, graph);
    const std::vector<bool> chosen = loops.named(name);
    LoopExplanation explanation{name};
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (!chosen[i]) continue;
        explanation.loops.push_back(loops.all[i]);
        explanation.all.add(loops.all[i]);
    }
    if (explanation.loops.empty())
        return Unavailable{fmt::format("the parallel region {} shares out no loop; name one of its tasks", name)};
    merge_loops(explanation.loops, {});
    std::map<std::pair<std::uint32_t, std::string>, Ns> by_worker_ns;
    for (const LoopPiece& piece : loops.pieces) {
        if (!chosen[piece.loop]) continue;
        const Worker& worker = process.threads[process.thread_of(piece.share->strands.first)].worker.value();
        by_worker_ns[{worker.id, worker.name}] += piece.time_ns - piece.requests_ns;
    }
    for (const auto& [worker, time_ns] : by_worker_ns) explanation.by_worker_ns.emplace_back(worker.second, time_ns);
    explanation.verdict = verdict_on(explanation);
    return explanation;
}

}  // namespace taskscope
