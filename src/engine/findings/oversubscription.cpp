#include <set>

#include "base/text.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

constexpr double kMinStarvedShare = 0.15;

struct Starvation {
    Ns executing_ns = 0;
    Ns starved_ns = 0;   // inside tasks, queued for a core
    Ns off_core_ns = 0;  // inside tasks, queued or blocked
    std::vector<std::pair<ThreadId, double>> shares;
    std::set<std::uint32_t> worker_cpus;
    std::set<std::uint32_t> worker_threads;
    std::uint64_t helpers = 0;  // busy threads that the runtime does not know, such as a BLAS library's
    Ns helpers_queued_ns = 0;
};

void count_helpers(const Process& process, Starvation& result) {
    // Idle BLAS threads spin for a tenth of a second after they start.
    constexpr Ns kStartUpSpinNs = 130'000'000;
    constexpr double kBusyShare = 0.25;
    for (const ThreadUsage& usage : process.usage) {
        if (static_cast<int>(usage.system_id) == process.system_id || result.worker_threads.contains(usage.system_id))
            continue;
        const Ns active_ns = usage.cpu_ns + std::max<Ns>(usage.queued_ns, 0) - kStartUpSpinNs;
        if (ratio(active_ns, process.whole_duration_ns.value_or(process.duration_ns)) < kBusyShare) continue;
        ++result.helpers;
        result.helpers_queued_ns += std::min(usage.queued_ns, active_ns);
    }
}

// A thread that queued behind our own drainer would not have queued in a run without us.
void discount_drainer(Ns drainer_cpu_ns, Starvation& result) {
    const auto without_drainer = [&](Ns time_ns) { return time_ns > drainer_cpu_ns ? time_ns - drainer_cpu_ns : 0; };
    const double kept = ratio(without_drainer(result.starved_ns), result.starved_ns);
    for (auto& [thread, share] : result.shares) share *= kept;
    for (Ns* time_ns : {&result.starved_ns, &result.off_core_ns, &result.helpers_queued_ns})
        *time_ns = without_drainer(*time_ns);
}

// The kernel's count covers a thread's whole life. All its time outside tasks may have been spent queued, as when an
// idle worker spins; only the remainder is certain to have delayed tasks.
Starvation measure(const Observations& seen) {
    const Process& process = seen.process;
    Starvation result;
    for (const WorkerTime& worker : seen.time.workers) {
        const Thread& thread = process.threads[worker.thread];
        const auto usage = std::lower_bound(process.usage.begin(), process.usage.end(), thread.system_id,
                                            [](const ThreadUsage& u, std::uint32_t id) { return u.system_id < id; });
        if (usage == process.usage.end() || usage->system_id != thread.system_id) continue;
        const Ns executing_ns = worker.by_cause[Cause::Executing];
        const Ns elsewhere_ns = process.whole_duration_ns.value_or(thread.lifetime.duration_ns()) - executing_ns;
        const Ns starved_ns = std::clamp<Ns>(usage->queued_ns - elsewhere_ns, 0, executing_ns);
        result.executing_ns += executing_ns;
        result.starved_ns += starved_ns;
        if (usage->cpu_ns != kUnobserved) result.off_core_ns += std::max<Ns>(0, executing_ns - usage->cpu_ns);
        result.shares.emplace_back(worker.thread, ratio(starved_ns, executing_ns));
        result.worker_cpus.insert(usage->allowed_cpus.begin(), usage->allowed_cpus.end());
        result.worker_threads.insert(thread.system_id);
    }
    count_helpers(process, result);
    discount_drainer(process.health.drainer_cpu_ns, result);
    return result;
}

std::pair<std::string, std::string> culprit_and_remedy(const Observations& seen, const Starvation& starvation) {
    const Process& process = seen.process;
    const std::size_t usable = starvation.worker_cpus.size();
    if (usable < seen.workers && usable < process.cores) {
        return {fmt::format("{} are bound to {} of the {} available", count_of(seen.workers, "worker"),
                            count_of(usable, "core"), process.cores),
                "Bind each worker to a core of its own: check OMP_PLACES, OMP_PROC_BIND, STARPU_WORKERS_CPUID and the "
                "MPI launcher's binding."};
    }
    const auto of_task = [](const MessageEnd& end) { return static_cast<bool>(end.task); };
    if (starvation.helpers == 1 && (std::ranges::any_of(process.communication.sends, of_task) ||
                                    std::ranges::any_of(process.communication.receives, of_task))) {
        return {fmt::format("{} and the thread that drives MPI share {}", count_of(seen.workers, "worker"),
                            count_of(process.cores, "core")),
                "That thread spins, and needs a core of its own: give each rank one more core, or one worker fewer."};
    }
    if (starvation.helpers > 0) {
        return {fmt::format("besides {}, {} outside the runtime kept {} busy", count_of(seen.workers, "worker"),
                            count_of(starvation.helpers, "thread"), count_of(process.cores, "core")),
                "If tasks call a threaded BLAS, give it one thread: OPENBLAS_NUM_THREADS=1, MKL_NUM_THREADS=1 or "
                "BLIS_NUM_THREADS=1."};
    }
    if (seen.workers > process.cores) {
        return {fmt::format("{} share {}", count_of(seen.workers, "worker"), count_of(process.cores, "core")),
                fmt::format("Run {}, one per core, and record again: every duration here includes that waiting.",
                            count_of(process.cores, "worker"))};
    }
    return {"the submitting thread or other processes compete for their cores",
            "Give the run its cores to itself, or leave one free for the submitting thread."};
}

}  // namespace

std::optional<Flaw> find_oversubscription(const Observations& seen) {
    const Process& process = seen.process;
    const Starvation starvation = measure(seen);
    const double share = ratio(starvation.starved_ns, starvation.executing_ns);
    // A task that waits for its starved helpers suffers just as much, though its own thread shows nothing.
    const double helper_share =
        ratio(starvation.helpers_queued_ns,
              starvation.helpers * static_cast<std::uint64_t>(process.whole_duration_ns.value_or(process.duration_ns)));
    // An accelerator's driver has threads of its own, which are no part of any task.
    const bool crowded_by_helpers =
        starvation.helpers > 0 && seen.workers + starvation.helpers > process.cores && process.memory_nodes.size() <= 1;
    // Crowded, a threaded BLAS also makes its callers take turns, and the one that waits is blocked rather than queued.
    const double off_core_share = ratio(starvation.off_core_ns, starvation.executing_ns);
    std::string symptom;
    if (share >= kMinStarvedShare) {
        symptom =
            fmt::format("Workers waited for a core during at least {} of their time in tasks", format_percent(share));
    } else if (crowded_by_helpers && off_core_share >= kMinStarvedShare) {
        symptom = fmt::format("Workers were off their cores during {} of their time in tasks",
                              format_percent(off_core_share));
    } else if (crowded_by_helpers && helper_share >= kMinStarvedShare) {
        symptom = fmt::format("Helper threads waited for a core during {} of the run", format_percent(helper_share));
    } else {
        return std::nullopt;
    }
    const auto [culprit, remedy] = culprit_and_remedy(seen, starvation);
    // However the threads are arranged, more workers than cores still have to take turns.
    const double crowding = std::max(1.0, process.cores > 0 ? ratio(seen.workers, process.cores) : 1.0);
    return Flaw{
        .id = "oversubscription",
        .title = "More threads are busy than there are cores for them",
        .evidence = fmt::format("{}: {}.", symptom, culprit),
        .action = remedy,
        .observed_ns = starvation.starved_ns / static_cast<Ns>(seen.workers),
        .idealised = false,
        .distorts = true,
        .change =
            [&process, shares = starvation.shares, crowding](Costs& costs) {
                for (const auto& [thread, starved] : shares) {
                    for (const StrandId strand : process.threads[thread].strands) {
                        if (process.strands.task[strand] == process.threads[thread].own_task) continue;
                        costs.work_ns.scale(strand, std::min(1.0, (1 - starved) * crowding));
                    }
                }
            },
    };
}

}  // namespace taskscope
