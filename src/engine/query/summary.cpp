#include "engine/query/summary.hpp"

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "engine/query/job_warnings.hpp"
#include "engine/query/warnings.hpp"

namespace taskscope {
namespace {

std::optional<Efficiency> efficiency_of(const Summary& summary, const Succession& succession) {
    constexpr double kMostUnknown = 0.05;
    const Ns wall_ns = summary.trace.wall_ns();
    const bool only_idle_is_unknown =
        summary.trace.complete() && !summary.idle_explained && !summary.trace.source.format.empty();
    const bool has_gpus = !summary.processes[summary.main].devices.devices.empty();
    if (wall_ns == 0 || has_gpus || summary.lacks(&Unobserved::times) ||
        (!only_idle_is_unknown && ratio(summary.time[Cause::Unknown], summary.time.sum()) > kMostUnknown))
        return std::nullopt;
    std::map<std::pair<std::size_t, std::size_t>, Ns> useful_ns;  // by lane and place
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        std::size_t place = 0;
        for (const WorkerReport& worker : summary.processes[i].by_worker)
            useful_ns[{succession.lane(i), place++}] += worker.time.useful_ns;
    }
    Ns all_ns = 0;
    Ns most_ns = 0;
    for (const auto& [worker, own_ns] : useful_ns) {
        all_ns += own_ns;
        most_ns = std::max(most_ns, own_ns);
    }
    if (most_ns == 0) return std::nullopt;
    Efficiency efficiency{ratio(ratio(all_ns, useful_ns.size()), most_ns), std::min(1.0, ratio(most_ns, wall_ns))};
    if (const std::optional<Ns> ideal_ns = summary.job ? summary.on_instant_network_ns : wall_ns)
        efficiency.transfer = std::clamp(ratio(*ideal_ns, wall_ns), efficiency.communication, 1.0);
    return efficiency;
}

}  // namespace

bool Summary::lacks(std::string Unobserved::*what) const {
    return std::any_of(trace.processes.begin(), trace.processes.end(),
                       [&](const Process& p) { return !(p.unobserved.*what).empty(); });
}

std::optional<std::uint64_t> Summary::messages() const {
    if (job) return job->total.messages;
    const bool observed = std::any_of(trace.processes.begin(), trace.processes.end(),
                                      [](const Process& p) { return p.communication.observed; });
    return observed ? std::optional(trace.messages.size()) : std::nullopt;
}

std::optional<double> Summary::share_of_path(const std::string& kernel) const {
    if (!path) return std::nullopt;
    return ratio(path->kernel_ns(kernel), path->length_ns);
}

std::optional<Ns> Summary::time_on_path_ns(const RankSummary& rank) const {
    if (!path) return std::nullopt;
    const auto found = path->by_process_ns.find(static_cast<std::uint32_t>(rank.process));
    return found != path->by_process_ns.end() ? found->second : 0;
}

std::optional<Ns> Summary::caused_wait_ns(const RankSummary& rank) const {
    if (!delays) return std::nullopt;
    const auto found = delays->by_rank_ns.find(rank.rank);
    return found != delays->by_rank_ns.end() ? found->second : 0;
}

void add_process(Summary& summary, ReportedProcess reported) {
    summary.profile.merge(std::move(reported.profile));
    summary.sampled.merge(reported.sampled, summary.processes.size());
    summary.time += reported.report.time;
    summary.edges = summary.edges.value_or(0) + reported.report.edges;
    summary.processes.push_back(std::move(reported.report));
}

Course course_of(const ProcessAnalysis& main, const AnalysisOptions& options) {
    const Process& process = main.process;
    Course course{
        .phases = main.phases().all(), .phase_count = main.phases().all().size(), .iterations = iterations_of(process)};
    for (const Cause cause : kCauses) course.workers[cause] = main.time().over_time[cause].means();
    for (const auto& [id, queue] : count_queued_tasks(process, {0, process.duration_ns}, options.bins))
        course.queued_by_worker.emplace_back(id, queue.means());
    if (options.text_only || !main.graph() || !process.unobserved.submissions.empty()) return course;
    const TaskCounts counts = count_tasks_over_time(process, *main.graph(), {0, process.duration_ns}, options.bins);
    course.submitted = counts.submitted.means();
    course.ready = counts.ready.means();
    for (const WorkerTime& worker : main.time().workers)
        course.ready_by_worker.emplace_back(process.threads[worker.thread].worker.value().id,
                                            counts.ready_for_worker[worker.thread].means());
    return course;
}

void add_answers_of_graph(Summary& summary, const OpenTrace& open, Depth depth) {
    summary.work = open.work();
    if (open.graph()) summary.edges = summary.edges.value_or(0) + open.graph()->message_edge_count;
    if (summary.job) summary.delays = open.delays();
    if (depth == Depth::Figures) return;
    in_parallel([&] { summary.baseline = open.baseline(); },
                [&] { parallel_for(open.processes.size(), [&](std::size_t i) { open.processes[i].spread(); }); });
    summary.findings = open.findings();
    if (!summary.job || !summary.baseline || !summary.baseline->trusted()) return;
    RunCosts costs = open.model()->observed_costs();
    costs.network = false;
    summary.on_instant_network_ns = predicted_ns(*open.model(), *summary.baseline, costs);
}

void conclude(Summary& summary, Depth depth) {
    const Succession succession = succession_of_processes(summary.trace);
    std::map<std::size_t, std::size_t> workers_by_lane;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        const ProcessReport& own = summary.processes[i];
        std::size_t& most = workers_by_lane[succession.lane(i)];
        most = std::max(most, own.workers);
        summary.idle_explained =
            summary.idle_explained && (own.work || (i != summary.main && is_bystander(summary.trace.processes[i])));
    }
    for (const auto& [lane, workers] : workers_by_lane) summary.workers += workers;
    summary.bound_ns = std::max(summary.work ? summary.work->span_ns : 0,
                                succession.longest([&](std::size_t i) { return summary.processes[i].bound_ns(); }));
    if (summary.processes[summary.main].area)
        summary.area_bound_ns = succession.longest(
            [&](std::size_t i) { return summary.processes[i].area ? summary.processes[i].area->time_ns : 0; });
    if (summary.lacks(&Unobserved::edges) || summary.lacks(&Unobserved::dependencies) ||
        (!summary.work && summary.spans_ranks() && summary.job.value().has_task_messages))
        summary.edges.reset();
    summary.efficiency = efficiency_of(summary, succession);
    if (!summary.overhead) summary.overhead = overhead_of(summary.trace);
    for (std::string& warning : warnings_of(summary, depth)) summary.warnings.push_back(std::move(warning));
    for (std::string& warning : summary.job ? job_warnings(summary, *summary.job) : std::vector<std::string>())
        summary.warnings.push_back(std::move(warning));
}

Summary summarise(const OpenTrace& open, Depth depth) {
    const Progress progress("analysing " + open.trace.path);
    Summary summary{.trace = open.trace, .selection = open.selection, .main = open.main_index};
    std::vector<ReportedProcess> reported(open.processes.size());
    parallel_for(reported.size(), [&](std::size_t i) { reported[i] = report_of(open.processes[i]); });
    for (ReportedProcess& own : reported) add_process(summary, std::move(own));
    if (const std::optional<ReducedJob>& reduced = open.job()) summary.job = reduced->summary;
    in_parallel([&] { add_answers_of_graph(summary, open, depth); },
                [&] {
                    summary.path = open.path();
                    add_path(summary.sampled, open.trace, open.path());
                    summary.course = course_of(open.main(), open.options);
                });
    conclude(summary, depth);
    return summary;
}

std::string headline_of(const Finding& finding) {
    if (!finding.gain) return finding.flaw.title;
    return fmt::format("{}: {} {} faster", finding.flaw.title, finding.flaw.idealised ? "at most" : "about",
                       format_duration(finding.gain->recorded_ns));
}

}  // namespace taskscope
