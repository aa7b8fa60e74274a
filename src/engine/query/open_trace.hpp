// A trace and its analyses. Each is worked out when it is first asked for, and then kept; several threads may ask at
// once.
#pragma once

#include <deque>

#include "base/lazy.hpp"
#include "engine/analysis/area_bound.hpp"
#include "engine/findings/findings.hpp"
#include "engine/job/reduction.hpp"

namespace taskscope {

struct AnalysisOptions {
    bool thorough = false;
    bool timeline = false;   // keeps what only the viewer draws: the idle stretches, and the stops of the path
    bool text_only = false;  // spares what the text does not show: the depth, and the tasks over time
    std::size_t bins = 60;   // of everything that is given over time
};

class ProcessAnalysis {
public:
    ProcessAnalysis(const Process& analysed, const AnalysisOptions& options);

    const Process& process;
    const Lazy<Phases> phases;
    const Lazy<Available<StrandGraph>> graph;
    const Lazy<TimeAccount> time;
    const Lazy<TaskSpread> spread;
    const Lazy<Available<WorkAndSpan>> work;
    const Lazy<Available<AreaBound>> area;
};

class OpenTrace {
public:
    explicit OpenTrace(Trace loaded, const AnalysisOptions& with = {}, std::string selected = "");

    const Trace trace;
    const AnalysisOptions options;
    const std::string selection;  // in words; empty for the whole trace
    const std::size_t main_index;
    const std::deque<ProcessAnalysis> processes;

    const Lazy<std::optional<ReducedJob>> job;
    const Lazy<Available<RunGraph>> graph;
    const Lazy<Available<WorkAndSpan>> work;
    const Lazy<Available<ObservedPath>> path;
    const Lazy<Available<Delays>> delays;
    const Lazy<Available<RunModel>> model;
    const Lazy<Available<Baseline>> baseline;
    const Lazy<Available<Findings>> findings;

    const ProcessAnalysis& main() const { return processes[main_index]; }

private:
    std::optional<ReducedJob> reduce_job() const;
    Available<RunGraph> join() const;
    Available<ObservedPath> walk_path() const;
    Available<RunModel> build_model() const;
    Available<Findings> find() const;
    const StallsByRank& stalls() const;
    // Empty if the times of all processes compare.
    std::string why_untimed() const;
};

// One that only recorded regions, or lies outside the window, has nothing to add to the graph, and nothing missing.
bool is_bystander(const Process& process);
// `of_graph` has the analyses of the processes in the graph, or those of them that are at hand.
Findings find_flaws(const Trace& trace, std::span<const ProcessAnalysis* const> of_graph, RunObservations seen,
                    bool thorough);

}  // namespace taskscope
