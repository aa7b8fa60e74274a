// Every analysis of a trace, run once. It refers to the trace, which must outlive it.
#pragma once

#include <memory>

#include "engine/analysis/area_bound.hpp"
#include "engine/analysis/observed_path.hpp"
#include "engine/analysis/overhead.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "engine/analysis/profile.hpp"
#include "engine/findings/findings.hpp"
#include "engine/job/job_summary.hpp"
#include "engine/job/whole_graph.hpp"

namespace taskscope {

struct SummaryOptions {
    bool findings = true;
    bool thorough = false;
    bool timeline = false;   // keeps what only the viewer draws: the idle stretches, and the strands of the path
    std::size_t bins = 60;   // of everything that is given over time
    bool text_only = false;  // spares the passes for what the text does not show: `counts`, and the graph's depth
};

// Its parts refer to each other, so it stays where it is built.
struct ProcessAnalysis {
    ProcessAnalysis(const Process& analysed, const SummaryOptions& options);
    // Analyses nothing: the results come from elsewhere.
    explicit ProcessAnalysis(const Process& analysed) : process(analysed) {}
    ProcessAnalysis(const ProcessAnalysis&) = delete;
    ProcessAnalysis& operator=(const ProcessAnalysis&) = delete;
    ~ProcessAnalysis() = default;

    const Process& process;
    std::size_t workers = 0;
    std::size_t model_bytes = 0;
    Ns task_work_ns = 0;  // the process with the most is the main one
    Profile profile;      // once in a summary, only its counts of tasks: the rest has moved there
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
    ProcessAnalysis* main = nullptr;  // findings and phases are this one's, and outside a job the path
    std::optional<JobSummary> job;
    bool whole_in_memory = true;  // otherwise only the main process has its tables

    // Merged over the processes.
    Profile profile;
    std::uint64_t edges = 0;
    std::vector<MessageEdge> message_edges;  // they are among `edges`
    std::size_t workers = 0;
    PerCause<Ns> time;
    bool idle_explained = true;
    Available<WorkAndSpan> work = Unavailable{};
    Ns bound_ns = 0;
    std::optional<Overhead> overhead;
    std::vector<std::string> warnings;

    // One sentence: what to do, or that there is nothing to mend, or why we cannot tell.
    std::string verdict() const;
    bool spans_ranks() const { return job && job->ranks.size() > 1; }
    // The observed critical path: across the ranks of a job, or else of the main process. Null if there is none.
    const PathTimes* path() const;
    Ns path_length_ns() const;
    // Work cannot move between the ranks of a job, so theirs is the largest.
    std::optional<Ns> area_bound_ns() const;
    // Whether any process lacks this.
    bool lacks(std::string Unobserved::*what) const;
    bool knows_edges() const;
    std::optional<std::uint64_t> messages() const;
    // Each kernel's share of the path; nothing if there is no path.
    std::vector<std::optional<double>> path_shares(std::span<const NamedTimes> kernels) const;
};

Summary summarise(const Trace& trace, const SummaryOptions& options, std::string selection = "");

// The two halves of `summarise`, for a caller that analyses the processes itself.
void add_to_totals(Summary& summary, ProcessAnalysis& analysis);
void conclude(Summary& summary, const SummaryOptions& options);

// "Submission is too slow: at most 0.49 s faster"
std::string headline_of(const Finding& finding);

}  // namespace taskscope
