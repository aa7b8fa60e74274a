// A run is called healthy only on evidence. Otherwise its largest loss is named, whether or not a rule explains it.
#include "base/text.hpp"
#include "engine/query/summary.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

constexpr double kHealthyShare = 0.85;  // of worker time
constexpr double kHotLockShare = 0.05;
constexpr double kMostOffCoreShare = 0.1;  // of executing

double share_of(const Summary& summary, Cause cause) { return ratio(summary.time[cause], summary.time.sum()); }
double serial_share_of_path(const Summary& summary) {
    return summary.path ? ratio(summary.path->serial_ns, summary.path->length_ns) : 0;
}

std::string describe_serial_run(const Summary& summary) {
    const std::string share = format_percent(serial_share_of_path(summary));
    if (summary.main_process().communication.rank_is_worker)
        return fmt::format("Starting and ending MPI takes {} of this run; leave that out with --from and --to.", share);
    if (threads_are_workers(summary.main_process()))
        return fmt::format("Waiting for input or for other processes takes {} of this run.", share);
    if (devices_are_workers(summary.main_process()))
        return fmt::format("The host's own code, with nothing on the GPU, takes {} of this run.", share);
    const bool has_tasks = summary.profile.tasks > 0;
    return fmt::format(
        "The program's own code outside {0} takes {1} of this run; choose a --phase to look at {2} alone.",
        has_tasks ? "tasks" : "its parallel parts", share, has_tasks ? "the tasks" : "those");
}

std::string describe_network(const Summary& summary, Ns on_instant_network_ns, const std::string& opening) {
    const Ns saved_ns = std::max<Ns>(0, summary.trace.wall_ns() - on_instant_network_ns);
    if (2 * ratio(saved_ns, summary.trace.wall_ns()) < share_of(summary, Cause::Communication))
        return fmt::format("{}, though an instant network would save only {}: see which calls take that time.", opening,
                           format_duration(saved_ns));
    return fmt::format(
        "{}, and no rank is to blame: an instant network would save {}. Send fewer or smaller messages, or overlap "
        "them with work.",
        opening, format_duration(saved_ns));
}

std::string describe_communication(const Summary& summary) {
    const std::optional<JobSummary>& job = summary.job;
    const double share = share_of(summary, Cause::Communication);
    const std::string opening = fmt::format("Communication takes {} of the workers' time", format_percent(share));
    const Ns waited_ns = job ? job->total_ns(&RankWaits::late_senders) + job->total_ns(&RankWaits::late_receivers) +
                                   job->total_ns(&RankWaits::collectives)
                             : 0;
    if (job && 2 * ratio(waited_ns, job->ranks.size()) > share * static_cast<double>(summary.trace.wall_ns()))
        return fmt::format("{}, most of it in waits for other ranks, and no one change removes them.{}", opening,
                           summary.delays ? describe_worst(*summary.delays) : "");
    const std::optional<Ns>& ideal_ns = summary.on_instant_network_ns;
    return ideal_ns ? describe_network(summary, *ideal_ns, opening) : opening + ".";
}

std::string describe_largest_loss(const Summary& summary) {
    const Cause largest = *std::max_element(kCauses.begin() + 1, kCauses.end(),
                                            [&](Cause a, Cause b) { return summary.time[a] < summary.time[b]; });
    return fmt::format(" Workers execute for {} of their time, and lose most, {}, to `{}`.",
                       format_percent(share_of(summary, Cause::Executing)), format_percent(share_of(summary, largest)),
                       name_of(largest));
}

// What we take from the program is its overhead, and judged as that.
Ns preempted_ns(const CoreUse& use) { return use.preempted_ns() - use.off_core_ns(SampleKind::PreemptedByUs); }

double off_core_share(const Summary& summary) {
    const CoreUse& use = summary.sampled.executing;
    return summary.sampled.splits_executing() ? ratio(use.blocked_ns() + preempted_ns(use), use.total_ns) : 0;
}

std::string describe_time_off_core(const Summary& summary) {
    const CoreUse& use = summary.sampled.executing;
    return fmt::format(" For {} of their work, workers are off their cores, mostly {}.",
                       format_percent(off_core_share(summary)),
                       use.blocked_ns() >= preempted_ns(use) ? "blocked" : "preempted");
}

bool loses_much(const Summary& summary) {
    return share_of(summary, Cause::Executing) < kHealthyShare || share_of(summary, Cause::Lock) >= kHotLockShare;
}

}  // namespace

bool Summary::healthy() const {
    return findings && findings->ranked.empty() && serial_share_of_path(*this) <= 0.5 && !loses_much(*this) &&
           off_core_share(*this) <= kMostOffCoreShare && baseline && baseline->trusted() &&
           !(overhead && overhead->bends_the_answer());
}

std::string Summary::verdict() const {
    if (!findings) return fmt::format("Findings are unavailable, because {}.", findings.because());
    if (!findings->ranked.empty()) return headline_of(findings->ranked.front()) + ".";
    if (serial_share_of_path(*this) > 0.5) return describe_serial_run(*this);
    if (share_of(*this, Cause::Communication) > std::max(1 - kHealthyShare, share_of(*this, Cause::Unknown)))
        return describe_communication(*this);
    std::string text =
        healthy() ? "This run is healthy: no flaw that taskscope knows is worth mending." : "No flaw is plain to see.";
    if (loses_much(*this)) text += describe_largest_loss(*this);
    if (off_core_share(*this) > kMostOffCoreShare) text += describe_time_off_core(*this);
    if (const std::optional<KernelAdvice>& advice = findings->advice) {
        text += fmt::format(" To go faster, speed up {}", advice->kernel);
        text +=
            advice->gain_ns ? fmt::format(": twice as fast would save {}.", format_duration(*advice->gain_ns)) : ".";
    }
    if (workers == 1 && !devices_are_workers(main_process()) && work && ratio(work->work_ns, work->span_ns) >= 1.5) {
        text += fmt::format(" It ran on one worker, and has parallelism for {:.0f}: see `taskscope predict`.",
                            ratio(work->work_ns, work->span_ns));
    }
    return text;
}

}  // namespace taskscope
