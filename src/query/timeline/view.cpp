#include "query/timeline/view.hpp"

#include "base/parallel.hpp"

namespace taskscope {
namespace {

// The program's own code is a stop only where it is long enough to see.
BigVector<StrandId> stops_on_path(const ProcessAnalysis& analysis) {
    const Process& process = analysis.process;
    BigVector<StrandId> stops;
    for (const StrandId strand : analysis.path.strands) {
        const bool is_task = process.tasks.kind[process.strands.task[strand]] == TaskKind::Explicit;
        if (process.strands.weight_ns(strand) > (is_task ? 0 : process.duration_ns / 2000)) stops.push_back(strand);
    }
    return stops;
}

}  // namespace

ProcessView::ProcessView(const ProcessAnalysis& of, const Legend& legend, Ns offset)
    : analysis(of),
      offset_ns(offset),
      index(of.process),
      classes(of, legend),
      lane_of_thread(of.process.threads.size(), 0) {
    const TaskTable& tasks = of.process.tasks;
    successors = {tasks.size(), [&](auto emit) {
                      for (const TaskId task : tasks.ids()) {
                          for (const TaskId predecessor : tasks.predecessors[task]) emit(predecessor, task);
                      }
                  }};
    if (of.graph) turns.emplace(of.process, *of.graph);
}

TraceView::TraceView(Trace loaded, std::string selection)
    : trace(std::move(loaded)),
      summary(summarise(trace, {.idle_stretches = true}, std::move(selection))),
      legend(summary) {
    std::map<std::string, Ns> first_origin_ns;
    for (const Process& process : trace.processes) {
        Ns& first_ns = first_origin_ns.try_emplace(process.clock_domain, kNever).first->second;
        first_ns = std::min(first_ns, process.origin_ns);
    }
    for (const auto& analysis : summary.processes) {
        const Process& process = analysis->process;
        processes.push_back(std::make_unique<ProcessView>(*analysis, legend,
                                                          process.origin_ns - first_origin_ns[process.clock_domain]));
        if (analysis.get() == summary.main) main = processes.back().get();
    }
    const auto build_lanes = [&] {
        for (std::size_t i = 0; i < processes.size(); ++i) {
            for (std::unique_ptr<Lane>& lane : lanes_of(processes[i]->context)) {
                lane->process = i;
                if (lane->thread) processes[i]->lane_of_thread[lane->thread] = static_cast<std::uint32_t>(lanes.size());
                lanes.push_back(std::move(lane));
            }
        }
    };
    in_parallel(build_lanes, [&] { tracks = tracks_of(main->analysis, main->classes, legend, main->offset_ns); });
    path = stops_on_path(main->analysis);
}

std::vector<std::size_t> TraceView::path_steps_in(const Interval& range, std::size_t limit) const {
    const StrandTable& strands = main->analysis.process.strands;
    const Interval own = main->from_axis(range);
    const auto index_where = [&](auto is_before) {
        return static_cast<std::size_t>(std::partition_point(path.begin(), path.end(), is_before) - path.begin());
    };
    // One more on each side, so that the line reaches the edges.
    const std::size_t first =
        std::max<std::size_t>(index_where([&](StrandId s) { return strands.end_ns[s] <= own.begin_ns; }), 1) - 1;
    const std::size_t last =
        std::min(index_where([&](StrandId s) { return strands.begin_ns[s] < own.end_ns; }) + 1, path.size());
    std::vector<std::size_t> steps;
    for (std::size_t i = first; i < last; i += (last - first + limit - 1) / limit) steps.push_back(i);
    return steps;
}

}  // namespace taskscope
