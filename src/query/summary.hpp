// Every analysis of a trace, run once. It refers to the trace, which must outlive it.
#pragma once

#include <memory>

#include "analysis/area_bound.hpp"
#include "analysis/observed_path.hpp"
#include "analysis/pending_tasks.hpp"
#include "analysis/profile.hpp"
#include "findings/findings.hpp"

namespace taskscope {

struct SummaryOptions {
    bool findings = true;
    bool thorough = false;
    bool idle_stretches = false;
    std::size_t bins = 60;  // of everything that is given over time
};

// Its parts refer to each other, so it stays where it is built.
struct ProcessAnalysis {
    ProcessAnalysis(const Process& analysed, const SummaryOptions& options);
    ProcessAnalysis(const ProcessAnalysis&) = delete;
    ProcessAnalysis& operator=(const ProcessAnalysis&) = delete;
    ~ProcessAnalysis() = default;

    const Process& process;
    std::size_t workers;
    Profile profile;
    std::uint64_t edges = 0;
    std::vector<IterationSpan> iterations;
    Phases phases;
    TimeAccount time;
    TaskSpread spread;
    Available<AreaBound> area = Unavailable{};
    Available<StrandGraph> graph = Unavailable{};

    // These are set if the graph is available.
    WorkAndSpan work;
    ObservedPath path;
    TaskCounts counts;

    std::optional<Available<ReplayModel>> model;  // set if findings were asked for
    Available<Baseline> baseline = Unavailable{"it was not asked for"};
    Available<Findings> findings = Unavailable{"they were not asked for"};

    // No schedule of these tasks, at these durations, on these workers is faster.
    Ns bound_ns() const;
};

struct Summary {
    const Trace& trace;
    std::string selection;  // in words; empty for the whole trace
    std::vector<std::unique_ptr<ProcessAnalysis>> processes;
    const ProcessAnalysis* main = nullptr;  // findings, phases and paths are this one's

    // Merged over the processes.
    Profile profile;
    std::uint64_t edges = 0;
    std::size_t workers = 0;
    PerCause<Ns> time;
    bool idle_explained = true;
    Available<WorkAndSpan> work = Unavailable{};
    Ns bound_ns = 0;
    std::vector<std::string> warnings;
    std::map<std::string, Ns> path_ns_by_name;

    // One sentence: what to do, or that there is nothing to mend, or why we cannot tell.
    std::string verdict() const;
    // The share of the main process's observed critical path; nothing if there is none.
    std::optional<double> path_share(const std::string& kernel) const;
};

Summary summarise(const Trace& trace, const SummaryOptions& options, std::string selection = "");

// "Submission is too slow: at most 0.49 s faster"
std::string headline_of(const Finding& finding);

}  // namespace taskscope
