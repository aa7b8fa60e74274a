// The whole answer about a run, as plain values. It is the same whether the trace was held whole, rank by rank or piece
// by piece. It refers to the trace, which must outlive it, for the descriptions of its processes.
#pragma once

#include "engine/analysis/overhead.hpp"
#include "engine/query/process_report.hpp"

namespace taskscope {

// POP's, each from 0 to 1.
struct Efficiency {
    double load_balance = 0;
    double communication = 0;
    std::optional<double> transfer;  // it needs the replay

    double parallel() const { return load_balance * communication; }
    std::optional<double> serialisation() const {
        return transfer ? std::optional(ratio(communication, *transfer)) : std::nullopt;
    }
};

// How the main process went on. Each series has the means in equal steps of its duration.
struct Course {
    using Series = std::vector<double>;

    PerCause<Series> workers;
    Series submitted;  // this and the next two are empty if the trace does not tell
    Series ready;
    std::vector<std::pair<std::uint32_t, Series>> ready_by_worker;
    std::vector<std::pair<std::uint32_t, Series>> queued_by_worker;  // empty unless each worker has a queue
    std::vector<Phase> phases;  // of a run that is read in pieces, only the first million
    std::size_t phase_count = 0;
    std::vector<IterationSpan> iterations;
};

struct Summary {
    const Trace& trace;
    std::string selection;  // in words; empty for the whole trace
    std::vector<ProcessReport> processes;
    std::size_t main = 0;
    Course course;

    // Over all processes. Those that follow one another share their workers.
    Profile profile;
    SampledProfile sampled;
    std::size_t workers = 0;
    PerCause<Ns> time;
    bool idle_explained = true;
    std::optional<std::uint64_t> edges = 0;
    Available<WorkAndSpan> work = Unavailable{};
    bool knows_depth = true;
    Ns bound_ns = 0;
    std::optional<Ns> area_bound_ns;  // work cannot move between processes
    Available<ObservedPath> path = Unavailable{};
    std::optional<JobSummary> job;
    Available<Delays> delays = Unavailable{};

    Available<Baseline> baseline = Unavailable{"it was not asked for"};
    Available<Findings> findings = Unavailable{"they were not asked for"};
    std::optional<Ns> on_instant_network_ns;
    std::optional<Efficiency> efficiency;
    std::optional<Overhead> overhead;
    std::vector<std::string> warnings;

    const Process& main_process() const { return trace.processes[main]; }
    bool spans_ranks() const { return job && job->ranks.size() > 1; }
    // Whether any process lacks this.
    bool lacks(std::string Unobserved::*what) const;
    std::optional<std::uint64_t> messages() const;
    // Nothing if there is no path.
    std::optional<double> share_of_path(const std::string& kernel) const;
    std::optional<Ns> time_on_path_ns(const RankSummary& rank) const;
    std::optional<Ns> caused_wait_ns(const RankSummary& rank) const;
    // One sentence: what to do, or that there is nothing to mend, or why we cannot tell.
    std::string verdict() const;
    bool healthy() const;
};

enum class Depth : std::uint8_t { Figures, Findings };

Summary summarise(const OpenTrace& open, Depth depth = Depth::Findings);

// Its steps, in order, for a caller that does not hold the whole trace.
void add_process(Summary& summary, ReportedProcess reported);
Course course_of(const ProcessAnalysis& main, const AnalysisOptions& options);
void add_answers_of_graph(Summary& summary, const OpenTrace& open, Depth depth);
void conclude(Summary& summary, Depth depth);

// "Submission is too slow: at most 0.49 s faster"
std::string headline_of(const Finding& finding);

}  // namespace taskscope
