#include "engine/query/warnings.hpp"

#include <set>

#include "base/text.hpp"
#include "engine/query/check.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

std::optional<Ns> time_lost_to_drainer_ns(const Process& process) {
    constexpr Ns kMinLostNs = 10'000'000;
    constexpr double kMinShareOfCores = 0.05;
    const Ns lost_ns = time_lost_to_writer_ns(process);
    const double cores = ratio(lost_ns, process.whole_duration_ns.value_or(process.duration_ns));
    return lost_ns >= kMinLostNs && cores >= kMinShareOfCores * process.cores ? std::optional(lost_ns) : std::nullopt;
}

std::vector<std::string> warnings_of_process(const Process& process, const ProcessReport& report, bool foreign) {
    const Health& health = process.health;
    std::vector<std::string> warnings;
    if (!health.unfinished.empty()) warnings.push_back("the trace is incomplete: " + health.unfinished);
    if (!health.gap.empty()) {
        const bool usable_start =
            health.intact_until_ns != kNever && health.intact_until_ns > 0 && !process.whole_duration_ns;
        warnings.push_back(
            "records are missing: " + health.gap +
            (usable_start ? fmt::format("; the start can still be analysed with --to {}ns", health.intact_until_ns)
                          : ""));
    }
    warnings.insert(warnings.end(), health.warnings.begin(), health.warnings.end());
    if (foreign) return warnings;  // its oddities share one line
    if (report.unfinished_tasks > 0) {
        warnings.push_back(count_of(report.unfinished_tasks, "submitted task") +
                           " never finished; they are in no count");
    }
    if (ratio(health.stalled_ns, process.duration_ns) > 0.001) {
        warnings.push_back(fmt::format("threads waited {} for the trace to be written, which counts as runtime",
                                       format_duration(health.stalled_ns)));
    }
    if (health.unmatched_records > 0 && health.gap.empty())
        warnings.push_back(count_of(health.unmatched_records, "end") + " without a begin were ignored");
    if (health.backward_steps > 0)
        warnings.push_back("a thread's clock stepped back " + count_of(health.backward_steps, "time"));
    if (report.backward_edges > 0) {
        warnings.push_back(count_of(report.backward_edges, "strand") +
                           " started before something that they depend on had ended; "
                           "the critical path and predictions may be too long");
    }
    if (const std::optional<Ns> lost_ns = time_lost_to_drainer_ns(process)) {
        warnings.push_back(fmt::format(
            "writing the trace took up to {} from the program's cores, and durations include it; leave one core free",
            format_duration(*lost_ns)));
    }
    return warnings;
}

std::string name_of_process(const Summary& summary, std::size_t index) {
    const Process& process = summary.trace.processes[index];
    return process.communication.observed && process.rank ? fmt::format("rank {}", *process.rank)
                                                          : fmt::format("process {}", index);
}

void add_warnings_of_cost(const Summary& summary, std::vector<std::string>& warnings) {
    if (summary.overhead && summary.overhead->bends_the_answer()) {
        warnings.push_back(
            fmt::format("recording cost about {} ({} of the run), and every time here includes it; what is shortest "
                        "looks longer than it is",
                        format_duration(summary.overhead->estimated_ns), format_percent(summary.overhead->share)));
    }
    const auto& processes = summary.trace.processes;
    if (std::any_of(processes.begin(), processes.end(), [](const Process& p) { return p.measurements.folded; })) {
        warnings.emplace_back(
            "short parallel regions and loops were folded: counts and totals are exact, and phases, timelines and "
            "exports show their sums; `run --every-call` keeps each one");
    }
}

void add_warnings_of_source(const Summary& summary, std::vector<std::string>& warnings) {
    const Trace& trace = summary.trace;
    warnings.insert(warnings.end(), trace.source.warnings.begin(), trace.source.warnings.end());
    const Check check = check_trace(trace);
    for (const std::string& line : {check.warning(), check.warning_of_unread()}) {
        if (!line.empty()) warnings.push_back(line);
    }
    if (const std::string& because = summary.main_process().unobserved.dependencies; !because.empty())
        warnings.push_back("the critical path and predictions take tasks to be ordered by their waits alone: " +
                           because);
    const auto shows_work = [](const Process& process) {
        return process.strands.size() > 0 || !process.unobserved.times.empty() ||
               std::ranges::any_of(process.threads, [](const Thread& thread) { return !thread.regions.empty(); });
    };
    if (summary.selection.empty() && trace.messages.empty() && std::ranges::none_of(trace.processes, shows_work))
        warnings.emplace_back(
            "nothing in the trace is a task, a region or a message; `taskscope check` lists what it holds");
}

}  // namespace

std::vector<std::string> warnings_of(const Summary& summary, Depth depth) {
    std::vector<std::string> warnings = summary.trace.unreadable_files;
    const bool foreign = !summary.trace.source.format.empty();
    std::set<std::string> said;
    for (std::size_t i = 0; i < summary.processes.size(); ++i) {
        for (const std::string& warning :
             warnings_of_process(summary.trace.processes[i], summary.processes[i], foreign)) {
            if (said.insert(warning).second)
                warnings.push_back(summary.processes.size() > 1
                                       ? fmt::format("{}: {}", name_of_process(summary, i), warning)
                                       : warning);
        }
    }
    if (foreign) add_warnings_of_source(summary, warnings);
    const Process& main = summary.main_process();
    const bool saw_work =
        summary.profile.tasks + summary.profile.unfinished_tasks + summary.profile.cancelled_tasks > 0 ||
        !summary.profile.parallel_regions.empty();
    if (!saw_work && warnings.empty() && summary.selection.empty() && !foreign && !main.communication.observed &&
        !threads_are_workers(main)) {
        warnings.emplace_back(
            main.runtimes.empty()
                ? "no task runtime was seen; `taskscope doctor ./app` says what can be observed"
                : "the runtime started, but the program submitted no task; check its arguments and its output");
    }
    add_warnings_of_cost(summary, warnings);
    if (const auto ranks = main.properties.find("ranks");
        !summary.job && summary.workers > 0 && ranks != main.properties.end() && ranks->second != "1")
        warnings.emplace_back(
            "no MPI was observed; if the ranks exchange messages, waiting for them is in no cause of its own");
    if (depth == Depth::Figures || !summary.processes[summary.main].work || !(saw_work || summary.spans_ranks()))
        return warnings;
    if (const Unobserved& unobserved = main.unobserved; saw_work && !unobserved.submitters.empty()) {
        warnings.push_back("findings about submission and waits are unavailable, because " +
                           (unobserved.submissions.empty() ? unobserved.submitters : unobserved.submissions));
    }
    if (!summary.baseline) {
        warnings.push_back("gains are unavailable, because " + summary.baseline.because());
    } else if (!summary.baseline->trusted()) {
        warnings.push_back(
            fmt::format("gains are unavailable, because a replay of the run misses its time by {}; findings are ranked "
                        "by observed time",
                        format_percent(summary.baseline->error)));
    }
    const auto with_workers = std::count_if(summary.processes.begin(), summary.processes.end(),
                                            [](const ProcessReport& p) { return p.workers > 0; });
    if (with_workers > 1 && summary.profile.tasks > 0) {
        warnings.push_back(
            fmt::format("phases and task numbers are those of {}, which executed most; choose another with --process",
                        name_of_process(summary, summary.main)));
    }
    return warnings;
}

}  // namespace taskscope
