#include <set>

#include "base/text.hpp"
#include "engine/analysis/sample_cursor.hpp"
#include "engine/findings/rule.hpp"
#include "trace/model/properties.hpp"

namespace taskscope {
namespace {

constexpr double kMinStarvedShare = 0.15;
constexpr double kMinQueuedShare = 0.2;
constexpr double kQuotaUsedUp = 0.85;

struct Starvation {
    Ns executing_ns = 0;
    Ns starved_ns = 0;   // inside tasks, queued for a core
    Ns off_core_ns = 0;  // inside tasks, queued or blocked
    std::vector<std::pair<ThreadId, double>> shares;
    std::set<std::uint32_t> worker_cpus;
    std::set<std::uint32_t> worker_threads;
    std::uint64_t helpers = 0;  // busy threads that the runtime does not know, such as a BLAS library's
    Ns helpers_queued_ns = 0;
    // Over the workers' whole lives.
    Ns life_ns = 0;  // less their sleep while MPI starts, which would hide the queueing of a short run
    Ns queued_ns = 0;
    Ns asleep_ns = 0;
};

Ns joining_ns(const Thread& thread) {
    Ns sum_ns = 0;
    for (const State& state : thread.states)
        sum_ns += state.kind == StateKind::Joining ? state.interval.duration_ns() : 0;
    return sum_ns;
}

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
    for (Ns* time_ns : {&result.starved_ns, &result.off_core_ns, &result.helpers_queued_ns, &result.queued_ns})
        *time_ns = without_drainer(*time_ns);
}

// The kernel's count covers a thread's whole life. All its time outside tasks may have been spent queued, as when an
// idle worker spins; only the remainder is certain to have delayed tasks.
Starvation measure(const Observations& seen) {
    const Process& process = seen.process;
    Starvation result;
    for (const WorkerTime& worker : seen.time.workers) {
        const Thread& thread = process.threads[worker.thread];
        const ThreadUsage* usage = process.usage_of(thread);
        if (usage == nullptr) continue;
        const Ns executing_ns = worker.by_cause[Cause::Executing];
        const Ns elsewhere_ns = process.whole_duration_ns.value_or(thread.lifetime.duration_ns()) - executing_ns;
        const Ns starved_ns = std::clamp<Ns>(usage->queued_ns - elsewhere_ns, 0, executing_ns);
        const Ns life_ns = process.whole_duration_ns.value_or(thread.lifetime.duration_ns());
        const Ns asleep_ns = std::max<Ns>(0, life_ns - usage->cpu_ns - usage->queued_ns);
        result.life_ns += life_ns - std::min(asleep_ns, joining_ns(thread));
        result.queued_ns += std::clamp<Ns>(usage->queued_ns, 0, life_ns);
        result.asleep_ns += asleep_ns;
        result.executing_ns += executing_ns;
        result.starved_ns += starved_ns;
        if (usage->cpu_ns != kUnobserved)
            result.off_core_ns += std::max<Ns>(0, executing_ns + worker.by_cause[Cause::Lock] - usage->cpu_ns);
        result.shares.emplace_back(worker.thread, ratio(starved_ns, executing_ns));
        result.worker_cpus.insert(usage->allowed_cpus.begin(), usage->allowed_cpus.end());
        result.worker_threads.insert(thread.system_id);
    }
    count_helpers(process, result);
    discount_drainer(process.health.drainer_cpu_ns, result);
    return result;
}

// The processes that ran on the same host at the same time, this one among them.
struct Host {
    std::size_t processes = 0;
    std::size_t workers = 0;
    std::set<std::uint32_t> cpus;
    double cores_used = 0;
    Ns longest_sleep_ns = 0;  // of one worker, apart from the start and the end of MPI
};

Host host_of(const Observations& seen) {
    Host host;
    const Interval life = seen.process.life();
    Ns cpu_ns = 0;
    for (const Process& other : seen.trace.processes) {
        if (other.host != seen.process.host || 2 * other.life().overlap_ns(life) <= life.duration_ns()) continue;
        host.processes += other.worker_count() > 0 ? 1 : 0;
        host.workers += other.worker_count();
        for (const ThreadUsage& usage : other.usage) cpu_ns += std::max<Ns>(0, usage.cpu_ns);
        for (const Thread& thread : other.threads) {
            const ThreadUsage* usage = thread.worker ? other.usage_of(thread) : nullptr;
            if (usage == nullptr) continue;
            host.cpus.insert(usage->allowed_cpus.begin(), usage->allowed_cpus.end());
            host.longest_sleep_ns = std::max(host.longest_sleep_ns, thread.lifetime.duration_ns() - usage->cpu_ns -
                                                                        usage->queued_ns - joining_ns(thread));
        }
    }
    host.cores_used = ratio(cpu_ns, seen.process.whole_duration_ns.value_or(seen.process.duration_ns));
    return host;
}

// Where tasks sleep and idle workers spin, only the idle ones queue.
bool only_the_idle_run(const Observations& seen, const Starvation& starvation, const Host& host) {
    constexpr double kLeastSleep = 0.05;
    if (seen.process.whole_duration_ns) return starvation.asleep_ns >= starvation.executing_ns;
    // Nobody sleeps, and ranks that spin keep the ones that they wait for off the cores.
    if (seen.share_of_run(host.longest_sleep_ns) < kLeastSleep && seen.share_of_workers(Cause::Communication) > 0.5)
        return false;
    const Ns starting_ns = seen.process.communication.observed ? seen.time.total[Cause::Serial] : 0;
    return starvation.asleep_ns >= scaled(starvation.executing_ns, 0.85) &&
           starvation.asleep_ns <= scaled(starvation.executing_ns, 1.15) + starting_ns;
}

// A team that spins is preempted mostly while it waits, so its work shows little of the harm: every barrier lasts
// until the last of them has its core again.
bool held_up_by_strangers(const Observations& seen, const Starvation& starvation, const Host& host) {
    constexpr Ns kLeastQueuedNs = 200'000'000;
    const double waiting = seen.share_of_workers(Cause::Runtime) + seen.share_of_workers(Cause::Communication);
    return starvation.queued_ns >= kLeastQueuedNs && waiting >= kMinQueuedShare &&
           host.cores_used <= (1 - kMinQueuedShare) * static_cast<double>(std::min(host.workers, host.cpus.size()));
}

constexpr const char* kBindApart =
    "Bind each worker to a core of its own: check OMP_PLACES, OMP_PROC_BIND, GOMP_CPU_AFFINITY, STARPU_WORKERS_CPUID "
    "and the MPI launcher's binding.";

std::pair<std::string, std::string> culprit_and_remedy(const Observations& seen, const Starvation& starvation,
                                                       const Host& host) {
    const Process& process = seen.process;
    const std::size_t usable = starvation.worker_cpus.size();
    const auto available =
        std::max<std::size_t>(process.cores, static_cast<std::size_t>(number_property_of(process, "unbound_cores")));
    if (usable < seen.workers && usable < available) {
        const bool by_launcher = process.rank && usable == process.cores;
        return {fmt::format("{} are bound to {} of the {} available", count_of(seen.workers, "worker"),
                            count_of(usable, "core"), available),
                by_launcher ? fmt::format("Have the launcher's binding give each rank {0} cores, as `mpirun --map-by "
                                          "slot:PE={0}` or `srun -c {0}` does, or turn it off with `--bind-to none`.",
                                          seen.workers)
                            : kBindApart};
    }
    if (host.processes > 1 && host.workers > host.cpus.size()) {
        const std::string crowd = process.communication.rank_is_worker
                                      ? count_of(host.workers, "rank")
                                      : fmt::format("{} of {}", count_of(host.workers, "worker"),
                                                    count_of(host.processes, process.rank ? "rank" : "process"));
        if (host.workers <= available)
            return {fmt::format("{} are bound to {} of the {} available", crowd, count_of(host.cpus.size(), "core"),
                                available),
                    kBindApart};
        return {fmt::format("{} share {}", crowd, count_of(host.cpus.size(), "core")),
                fmt::format("There are too few cores: run at most {} on this host, and record again. Every duration "
                            "and wait here includes the queueing.",
                            count_of(available, process.communication.rank_is_worker ? "rank" : "worker"))};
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
                "If the workers call a threaded BLAS, give it one thread: OPENBLAS_NUM_THREADS=1, MKL_NUM_THREADS=1 or "
                "BLIS_NUM_THREADS=1."};
    }
    if (seen.workers > process.cores) {
        return {fmt::format("{} share {}", count_of(seen.workers, "worker"), count_of(process.cores, "core")),
                fmt::format("Run {}, one per core, and record again: every duration here includes that waiting.",
                            count_of(process.cores, "worker"))};
    }
    if (held_up_by_strangers(seen, starvation, host)) {
        return {"other processes took their cores",
                "Give the run its cores to itself, and record again: every wait here includes the queueing. Where "
                "cores must be shared, keep idle threads from spinning, as OMP_WAIT_POLICY=passive does."};
    }
    return {"the submitting thread or other processes compete for their cores",
            "Give the run its cores to itself, or leave one free for the submitting thread."};
}

// The workers' longest spells without a core; without samples, their longest strands, which are likeliest to hold one.
std::vector<Interval> starved_stretches(const Process& process) {
    Heaviest<Interval> preempted;
    Heaviest<Interval> longest;
    for (const Thread& thread : process.threads) {
        if (!thread.worker) continue;
        for (const StrandId strand : thread.strands)
            longest.add(process.strands.weight_ns(strand), process.strands.interval(strand));
        const SampledThread* own = samples_of(process, thread);
        for (const Sample& sample : own != nullptr ? std::span(own->samples) : std::span<const Sample>()) {
            if (is_off_core(sample.kind) && sample.kind != SampleKind::Blocked && !sample.is_moment())
                preempted.add(sample.amount, sample.interval);
        }
    }
    std::vector<Interval> seen = preempted.take();
    return seen.empty() ? longest.take() : seen;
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
    const double off_core_share = ratio(starvation.off_core_ns, starvation.executing_ns + seen.time.total[Cause::Lock]);
    const double queued_share = ratio(starvation.queued_ns, starvation.life_ns);
    const double quota = number_property_of(process, "cpu_quota_percent") / 100;
    if (share < kMinStarvedShare && queued_share < kMinQueuedShare && !crowded_by_helpers && quota == 0)
        return std::nullopt;
    const Host host = host_of(seen);
    const bool too_few_cores = host.workers > host.cpus.size() || seen.workers > starvation.worker_cpus.size();
    auto [culprit, remedy] = culprit_and_remedy(seen, starvation, host);
    std::string symptom;
    if (quota > 0 && quota < static_cast<double>(std::min(host.workers, host.cpus.size())) &&
        host.cores_used >= kQuotaUsedUp * quota) {
        symptom = fmt::format("The run used {:.2f} cores' worth of time", host.cores_used);
        culprit =
            fmt::format("its control group has a CPU quota of {:g}, for {}", quota, count_of(host.workers, "worker"));
        remedy = "Raise the quota of the container or the job, or run no more workers than it has cores for.";
    } else if (share >= kMinStarvedShare) {
        symptom =
            fmt::format("Workers waited for a core during at least {} of their time at work", format_percent(share));
    } else if (crowded_by_helpers && off_core_share >= kMinStarvedShare) {
        symptom =
            fmt::format("Workers were off their cores during {} of their time at work", format_percent(off_core_share));
    } else if (crowded_by_helpers &&
               std::min(helper_share, seen.share_of_workers(Cause::Executing)) >= kMinStarvedShare) {
        symptom = fmt::format("Helper threads waited for a core during {} of the run", format_percent(helper_share));
    } else if (queued_share >= kMinQueuedShare && (too_few_cores || held_up_by_strangers(seen, starvation, host)) &&
               !only_the_idle_run(seen, starvation, host)) {
        symptom = fmt::format("Workers waited for a core during {} of the run", format_percent(queued_share));
    } else {
        return std::nullopt;
    }
    // However the threads are arranged, more workers than cores still have to take turns.
    const double cores = std::max<double>(process.cores, number_property_of(process, "unbound_cores"));
    const double crowding = std::max(1.0, ratio(std::max(seen.workers, host.workers), cores));
    return Flaw{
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
        .intervals = starved_stretches(process),
    };
}

}  // namespace taskscope
