#include "engine/query/job_warnings.hpp"

#include <set>

#include "base/text.hpp"
#include "trace/model/matching.hpp"

namespace taskscope {

std::vector<std::pair<const Process*, ClockFit>> fitted_clocks(const Trace& trace) {
    std::vector<std::pair<const Process*, ClockFit>> fits;
    std::set<std::string> seen;
    for (const Process& process : trace.processes) {
        const std::optional<ClockFit>& fit = process.communication.clock;
        if (fit && fit->domain != process.clock_domain && seen.insert(fit->domain).second)
            fits.emplace_back(&process, *fit);
    }
    return fits;
}

std::vector<std::string> job_warnings(const Summary& summary, const JobSummary& job) {
    std::vector<std::string> warnings;
    std::vector<std::int32_t> died;
    bool has_runtime = false;
    for (const RankSummary& rank : job.ranks) {
        const Process& process = summary.trace.processes[rank.process];
        if (!process.health.unfinished.empty()) died.push_back(rank.rank);
        has_runtime |= !process.runtimes.empty();
    }
    if (died.size() > 1) warnings.push_back(describe_ranks(died) + " did not reach their end");
    if (job.unmatched_sends + job.unmatched_receives > 0 && job.unmatched_because.empty()) {
        warnings.push_back(
            fmt::format("{} and {} found no match; waiting for them counts as communication, and is blamed on no rank",
                        count_of(job.unmatched_sends, "send"), count_of(job.unmatched_receives, "receive")));
    }
    if (job.ranks.size() < 2) return warnings;
    if (!job.untimed_because.empty()) {
        warnings.push_back("who waited for whom, and the critical path across ranks, are unavailable, because " +
                           job.untimed_because);
        return warnings;
    }
    if (!summary.path)
        warnings.push_back("the critical path across ranks is unavailable, because " + summary.path.because());
    const auto fits = fitted_clocks(summary.trace);
    Ns uncertainty_ns = 0;
    for (const auto& [process, fit] : fits) uncertainty_ns = std::max(uncertainty_ns, fit.uncertainty_ns.value_or(0));
    if (!fits.empty()) {
        warnings.push_back(
            fmt::format("the ranks are on {} clocks, fitted from their messages: a time on another host is good to {}",
                        format_count(fits.size() + 1), format_duration(uncertainty_ns)));
    }
    if (job.backward_messages > 0) {
        warnings.push_back(
            fmt::format("{} seemed to arrive up to {} before being sent, and were moved; a clock ran unevenly",
                        count_of(job.backward_messages, "message"), format_duration(job.worst_backward_ns)));
    }
    if (has_runtime && summary.profile.tasks > 0 && job.total.messages > 0 && !job.has_task_messages &&
        std::any_of(summary.main_process().threads.begin(), summary.main_process().threads.end(),
                    [](const Thread& t) { return t.main && !t.worker; })) {
        warnings.emplace_back(
            "no message is tied to a task, so workers that lack one count under dependencies, and edges stop at each "
            "rank");
    }
    return warnings;
}

}  // namespace taskscope
