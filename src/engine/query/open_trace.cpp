#include "engine/query/open_trace.hpp"

#include "base/parallel.hpp"
#include "engine/analysis/sampled_profile.hpp"
#include "engine/job/links.hpp"
#include "engine/query/task_index.hpp"

namespace taskscope {
namespace {

// `make` gets the value, if there is one.
template <typename T, typename Make>
auto given(const Available<T>& input, Make make) -> Available<decltype(make(*input))> {
    if (!input) return Unavailable{input.because()};
    return make(*input);
}

std::deque<ProcessAnalysis> analyses_of(const Trace& trace, const AnalysisOptions& options) {
    std::deque<ProcessAnalysis> analyses;
    for (const Process& process : trace.processes) analyses.emplace_back(process, options);
    return analyses;
}

}  // namespace

ProcessAnalysis::ProcessAnalysis(const Process& analysed, const AnalysisOptions& options)
    : process(analysed),
      phases([this] { return Phases(process); }),
      graph([this] { return build_strand_graph(process); }),
      time([this, options] {
          return account_for_time(process, phases(), graph() ? &*graph() : nullptr, options.bins, options.timeline);
      }),
      spread([this] { return find_task_spread(process); }),
      work([this, options] {
          return given(graph(), [&](const StrandGraph& own) {
              return work_and_span(RunGraph(process, own), !options.text_only);
          });
      }),
      area([this] { return work() ? area_bound(process, work()->worker_work_ns) : Unavailable{work().because()}; }) {}

OpenTrace::OpenTrace(Trace loaded, const AnalysisOptions& with, std::string selected)
    : trace(std::move(loaded)),
      options(with),
      selection(std::move(selected)),
      main_index(trace.main_index()),
      processes(analyses_of(trace, options)),
      job([this] { return reduce_job(); }),
      graph([this] { return join(); }),
      work([this] {
          return trace.processes.size() == 1 && graph() && graph()->links().value_count() == 0
                     ? main().work()
                     : given(graph(), [&](const RunGraph& whole) { return work_and_span(whole, !options.text_only); });
      }),
      path([this] { return walk_path(); }),
      delays([this]() -> Available<Delays> {
          if (!why_untimed().empty()) return Unavailable{why_untimed()};
          return given(graph(), [&](const RunGraph& whole) { return find_delays(trace, whole, stalls()); });
      }),
      model([this] { return build_model(); }),
      baseline([this] { return model() ? replay_baseline(*model()) : Unavailable{model().because()}; }),
      findings([this] { return find(); }) {}

bool is_bystander(const Process& process) {
    return (process.worker_count() == 0 && process.health.gap.empty()) ||
           (process.duration_ns == 0 && process.whole_duration_ns);
}

std::optional<ReducedJob> OpenTrace::reduce_job() const {
    if (std::none_of(trace.processes.begin(), trace.processes.end(), is_rank)) return std::nullopt;
    parallel_for(processes.size(), [&](std::size_t i) { processes[i].time(); });
    const cluster::Team alone;
    JobReduction reduction(alone, cluster::kNeverSpill);
    for (std::size_t i = 0; i < processes.size(); ++i) {
        const AnalysedRank rank{i, processes[i].process, processes[i].phases(), processes[i].graph(),
                                processes[i].time()};
        reduction.add(&rank);
    }
    return reduction.finish();
}

const StallsByRank& OpenTrace::stalls() const {
    static const StallsByRank kNone;
    const std::optional<ReducedJob>& reduced = job();
    return reduced ? reduced->stalls : kNone;
}

std::string OpenTrace::why_untimed() const {
    const std::optional<ReducedJob>& reduced = job();
    return reduced ? reduced->summary.untimed_because : "";
}

Available<RunGraph> OpenTrace::join() const {
    parallel_for(processes.size(), [&](std::size_t i) { processes[i].graph(); });
    std::vector<const StrandGraph*> graphs;
    for (const ProcessAnalysis& analysis : processes) {
        const Available<StrandGraph>& own = analysis.graph();
        if (!own && (&analysis == &main() || !is_bystander(analysis.process))) return Unavailable{own.because()};
        graphs.push_back(own ? &*own : nullptr);
    }
    if (const std::optional<ReducedJob>& reduced = job(); reduced && !reduced->summary.unmatched_because.empty())
        return Unavailable{reduced->summary.unmatched_because};
    return join_graphs(trace, graphs, stalls());
}

Available<ObservedPath> OpenTrace::walk_path() const {
    if (!why_untimed().empty()) return Unavailable{why_untimed()};
    return given(graph(), [&](const RunGraph& whole) {
        Interval run = main().process.life();
        for (const Process& process : trace.processes) {
            if (process.clock_domain == main().process.clock_domain)
                run = {std::min(run.begin_ns, process.origin_ns), std::max(run.end_ns, process.life().end_ns)};
        }
        std::vector<const Phases*> phases;
        for (const RunGraph::Part& part : whole.parts()) phases.push_back(&processes[part.index].phases());
        return observed_path(whole, phases, stalls(), run, options.timeline || has_usable_events(main().process));
    });
}

Available<RunModel> OpenTrace::build_model() const {
    if (!graph()) return Unavailable{graph().because()};
    if (!why_untimed().empty()) return Unavailable{why_untimed()};
    return build_run_model(*graph(), trace.wall_ns());
}

Available<Findings> OpenTrace::find() const {
    std::vector<const ProcessAnalysis*> of_graph;
    for (const ProcessAnalysis& analysis : processes) {
        if (analysis.graph()) of_graph.push_back(&analysis);
    }
    RunObservations seen{.main = main_index, .wall_ns = trace.wall_ns()};
    if (const std::optional<ReducedJob>& reduced = job(); reduced && reduced->summary.unmatched_because.empty())
        seen.job.emplace(
            JobObservations{trace, reduced->summary, delays() ? &*delays() : nullptr, main().process.origin_ns});
    if (baseline() && baseline()->trusted()) {
        seen.model = &*model();
        seen.baseline = *baseline();
    }
    Findings found = find_flaws(trace, of_graph, std::move(seen), options.thorough);
    if (found.ranked.empty() && !graph()) return Unavailable{graph().because()};
    return found;
}

Findings find_flaws(const Trace& trace, std::span<const ProcessAnalysis* const> of_graph, RunObservations seen,
                    bool thorough) {
    constexpr std::size_t kNumberedTasks = 10;
    for (const ProcessAnalysis* own : of_graph) {
        seen.processes.push_back({trace, own->process, own->phases(), *own->graph(), own->time(), *own->work(),
                                  own->spread(), own->process.worker_count()});
    }
    Findings findings = find_flaws(seen, thorough);
    for (Finding& finding : findings.ranked) {
        const std::span<const TaskId> tasks = finding.flaw.tasks;
        finding.task_numbers =
            numbers_of(trace.processes[finding.process], tasks.first(std::min(tasks.size(), kNumberedTasks)));
    }
    return findings;
}

}  // namespace taskscope
