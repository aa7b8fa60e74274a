#include "engine/query/summary.hpp"

#include <utility>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "engine/findings/job_flaws.hpp"
#include "engine/job/reduction.hpp"
#include "engine/job/whole_graph.hpp"
#include "engine/query/job_warnings.hpp"
#include "engine/query/warnings.hpp"
#include "trace/model/dependencies.hpp"

namespace taskscope {
namespace {

constexpr std::size_t kManyNames = 100'000;

void merge_graphs(Summary& summary) {
    WorkAndSpan total;
    for (const auto& analysis : summary.processes) {
        // A process that only recorded regions has nothing to add, and nothing missing.
        if (analysis->workers == 0 && analysis.get() != summary.main && analysis->process.health.gap.empty()) continue;
        if (analysis->process.duration_ns == 0 && analysis->process.whole_duration_ns && analysis.get() != summary.main)
            continue;
        if (!analysis->graph) {
            summary.work = Unavailable{analysis->graph.because()};
            summary.idle_explained = false;
            return;
        }
        const WorkAndSpan& work = analysis->work;
        total = {total.work_ns + work.work_ns, total.worker_work_ns + work.worker_work_ns,
                 std::max(total.span_ns, work.span_ns), std::max(total.task_span_ns, work.task_span_ns),
                 std::max(total.depth, work.depth)};
        summary.bound_ns = std::max(summary.bound_ns, analysis->bound_ns());
    }
    summary.work = total;
}

void join_ranks(Summary& summary) {
    const bool remote_edges = std::any_of(summary.trace.processes.begin(), summary.trace.processes.end(),
                                          [](const Process& p) { return !p.remote_edges.empty(); });
    if (!summary.work || (!summary.spans_ranks() && !remote_edges)) return;
    std::vector<const StrandGraph*> graphs;
    for (const auto& analysis : summary.processes) graphs.push_back(analysis->graph ? &*analysis->graph : nullptr);
    const auto join = [&]() -> Available<WholeGraph> {
        if (summary.job && !summary.job->unmatched_because.empty()) return Unavailable{summary.job->unmatched_because};
        if (summary.whole_in_memory) return join_graphs(summary.trace, graphs);
        return Unavailable{
            "it needs the whole graph, and the ranks were read one at a time; choose some with --process"};
    };
    const Available<WholeGraph> whole = join();
    if (!whole) {
        summary.work = Unavailable{whole.because()};
        return;
    }
    const WorkAndSpan work = *summary.work;
    summary.work = WorkAndSpan{work.work_ns, work.worker_work_ns, whole->span_ns, whole->task_span_ns,
                               std::max(work.depth, whole->depth)};
    summary.bound_ns = std::max(summary.bound_ns, whole->span_ns);
    summary.edges += whole->edges_between_ranks;
    summary.message_edges = whole->message_edges;
}

std::optional<JobSummary> reduce_job(const Summary& summary) {
    const cluster::Team alone;
    JobReduction reduction(alone, cluster::kNeverSpill);
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        const ProcessAnalysis& analysis = *summary.processes[i];
        const AnalysedRank rank{i, analysis.process, analysis.phases, analysis.graph, analysis.time};
        reduction.add(&rank);
    }
    return reduction.finish();
}

Ns task_work_of(const Process& process) {
    Ns work_ns = 0;
    for (const TaskId task : process.tasks.ids())
        work_ns += process.tasks.kind[task] != TaskKind::Thread ? process.own_ns(task) : 0;
    return work_ns;
}

}  // namespace

ProcessAnalysis::ProcessAnalysis(const Process& analysed, const SummaryOptions& options)
    : process(analysed), workers(analysed.worker_count()), model_bytes(analysed.table_bytes()) {
    // In stages, so that the parts with the largest working tables do not hold them at the same time.
    const bool large_profile = process.labels.size() > kManyNames;
    const auto profile_if = [&](bool now) {
        if (now) profile = profile_of(process);
    };
    in_parallel([&] { graph = build_strand_graph(process); }, [&] { spread = find_task_spread(process); },
                [&] { profile_if(!large_profile); }, [&] { phases = Phases(process); },
                [&] { edges = count_edges(process); }, [&] { iterations = iterations_of(process); },
                [&] { task_work_ns = task_work_of(process); });
    if (!graph) {
        profile_if(large_profile);
        time = account_for_time(process, phases, nullptr, options.bins);
        baseline = Unavailable{graph.because()};
        findings = Unavailable{graph.because()};
        area = Unavailable{graph.because()};
        return;
    }
    // The rules for one process are all about its tasks.
    const bool seeks_flaws = options.findings && !process.communication.rank_is_worker;
    const auto prepare_replay = [&] {
        if (!seeks_flaws) return;
        model.emplace(build_replay_model(process, *graph));
        if (!*model) baseline = Unavailable{model->because()};
    };
    in_parallel([&] { time = account_for_time(process, phases, &*graph, options.bins, options.timeline); },
                prepare_replay, [&] { work = work_and_span(process, *graph, !options.text_only); },
                [&] { path = observed_path(process, phases, *graph, options.timeline); });
    area = area_bound(process, work.worker_work_ns);
    const auto count_over_time = [&] {
        if (!options.text_only) counts = count_tasks_over_time(process, *graph, {0, process.duration_ns}, options.bins);
    };
    const auto count = [&] { in_parallel([&] { profile_if(large_profile); }, count_over_time); };
    if (seeks_flaws) {
        const Observations seen{process, phases, *graph, time, work, spread, workers};
        findings = rank_findings(seen, model && *model ? &**model : nullptr, baseline, options.thorough, count);
        return;
    }
    count();
    if (options.findings) findings = Findings();
}

Ns ProcessAnalysis::bound_ns() const { return std::max(work.span_ns, area ? area->time_ns : 0); }

std::string Summary::verdict() const {
    if (!main->findings) return fmt::format("Findings are unavailable, because {}.", main->findings.because());
    const Findings& findings = *main->findings;
    if (!findings.ranked.empty()) return headline_of(findings.ranked.front()) + ".";
    const bool confirmed = main->baseline && main->baseline->trusted() && !(overhead && overhead->bends_the_answer());
    const double serial_share = path() != nullptr ? ratio(path()->serial_ns, path_length_ns()) : 0;
    if (serial_share > 0.5 && main->process.communication.rank_is_worker) {
        return fmt::format("Starting and ending MPI takes {} of this run; leave that out with --from and --to.",
                           format_percent(serial_share));
    }
    if (serial_share > 0.5) {
        return fmt::format(
            "The program's own code outside tasks takes {} of this run; choose a --phase to look at the tasks alone.",
            format_percent(serial_share));
    }
    std::string text =
        confirmed ? "This run is healthy: no flaw that taskscope knows is worth mending." : "No flaw is plain to see.";
    if (const std::optional<KernelAdvice>& advice = findings.advice) {
        text += fmt::format(" To go faster, speed up {}", main->process.labels[advice->kernel].name);
        text +=
            advice->gain_ns ? fmt::format(": twice as fast would save {}.", format_duration(*advice->gain_ns)) : ".";
    }
    if (main->workers == 1 && ratio(main->work.work_ns, main->work.span_ns) >= 1.5) {
        text += fmt::format(" It ran on one worker, and has parallelism for {:.0f}: see `taskscope predict`.",
                            ratio(main->work.work_ns, main->work.span_ns));
    }
    return text;
}

const PathTimes* Summary::path() const {
    if (job && spans_ranks()) return job->path ? &job->path->times : nullptr;
    return main->graph ? &main->path : nullptr;
}

Ns Summary::path_length_ns() const {
    return job && spans_ranks() ? job->life().duration_ns() : main->process.duration_ns;
}

std::optional<Ns> Summary::area_bound_ns() const {
    std::optional<Ns> largest_ns;
    for (const auto& analysis : processes) {
        if (analysis->area && (spans_ranks() || analysis.get() == main))
            largest_ns = std::max(largest_ns.value_or(0), analysis->area->time_ns);
    }
    return largest_ns;
}

bool Summary::lacks(std::string Unobserved::*what) const {
    return std::any_of(trace.processes.begin(), trace.processes.end(),
                       [&](const Process& p) { return !(p.unobserved.*what).empty(); });
}

bool Summary::knows_edges() const {
    return !lacks(&Unobserved::edges) && (work || !job || !spans_ranks() || !job->has_task_messages);
}

std::optional<std::uint64_t> Summary::messages() const {
    if (job) return job->total.messages;
    const bool observed = std::any_of(trace.processes.begin(), trace.processes.end(),
                                      [](const Process& p) { return p.communication.observed; });
    return observed ? std::optional(trace.messages.size()) : std::nullopt;
}

std::vector<std::optional<double>> Summary::path_shares(std::span<const NamedTimes> kernels) const {
    if (path() == nullptr) return std::vector<std::optional<double>>(kernels.size());
    std::vector<std::optional<double>> shares(kernels.size(), 0.0);
    tsl::robin_map<std::string_view, std::size_t> rows;
    for (const NamedTimes& kernel : kernels) rows.emplace(kernel.name, rows.size());
    const auto note = [&](std::string_view name, Ns time_ns) {
        if (const auto row = rows.find(name); row != rows.end()) shares[row->second] = ratio(time_ns, path_length_ns());
    };
    if (job && spans_ranks() && job->path) {
        for (const auto& [name, time_ns] : job->path->kernel_ns) note(name, time_ns);
    } else {
        for (const LabelId label : main->path.kernel_ns.ids()) {
            if (main->path.kernel_ns[label] > 0) note(main->process.labels[label].name, main->path.kernel_ns[label]);
        }
    }
    return shares;
}

void add_to_totals(Summary& summary, ProcessAnalysis& analysis) {
    Profile counts{.tasks = analysis.profile.tasks, .unfinished_tasks = analysis.profile.unfinished_tasks};
    summary.profile.merge(std::exchange(analysis.profile, std::move(counts)));
    summary.edges += analysis.edges;
    summary.workers += analysis.workers;
    for (const Cause cause : kCauses) summary.time[cause] += analysis.time.total[cause];
}

void conclude(Summary& summary, const SummaryOptions& options) {
    ProcessAnalysis& main = *summary.main;
    merge_graphs(summary);
    join_ranks(summary);
    if (summary.job && options.findings) {
        Findings findings = main.findings ? *main.findings : Findings();
        add_job_findings(*summary.job, main.process, findings);
        if (!findings.ranked.empty()) main.findings = std::move(findings);
    }
    summary.overhead = overhead_of(summary.trace);
    summary.warnings = warnings_of(summary, options);
    const auto ranks = main.process.properties.find("ranks");
    if (!summary.job && summary.workers > 0 && ranks != main.process.properties.end() && ranks->second != "1")
        summary.warnings.emplace_back(
            "no MPI was observed; if the ranks exchange messages, waiting for them is in no cause of its own");
    if (!summary.job) return;
    for (std::string& warning : job_warnings(summary, *summary.job)) summary.warnings.push_back(std::move(warning));
}

Summary summarise(const Trace& trace, const SummaryOptions& options, std::string selection) {
    const Progress progress("analysing " + trace.path);
    Summary summary{trace, std::move(selection)};
    const Process* main = &trace.main_process();
    // Where no process ran a task, a rank is a better choice than the shell that started it.
    const auto rank = std::find_if(trace.processes.begin(), trace.processes.end(),
                                   [](const Process& p) { return p.worker_count() > 0; });
    if (main->worker_count() == 0 && rank != trace.processes.end()) main = &*rank;
    summary.processes.resize(trace.processes.size());
    parallel_for(trace.processes.size(), [&](std::size_t i) {
        SummaryOptions own = options;
        own.findings = options.findings && &trace.processes[i] == main;
        summary.processes[i] = std::make_unique<ProcessAnalysis>(trace.processes[i], own);
    });
    for (const auto& analysis : summary.processes) {
        if (&analysis->process == main) summary.main = analysis.get();
        add_to_totals(summary, *analysis);
    }
    summary.job = reduce_job(summary);
    conclude(summary, options);
    return_spare_pages();
    return summary;
}

std::string headline_of(const Finding& finding) {
    if (!finding.gain) return finding.flaw.title;
    return fmt::format("{}: {} {} faster", finding.flaw.title, finding.flaw.idealised ? "at most" : "about",
                       format_duration(finding.gain->recorded_ns));
}

}  // namespace taskscope
