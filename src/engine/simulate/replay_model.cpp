#include "engine/simulate/replay_model.hpp"

#include "base/parallel.hpp"
#include "engine/analysis/lock_profile.hpp"
#include "engine/analysis/pending_tasks.hpp"
#include "engine/analysis/worker_activity.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

// With fewer wake-ups than this, their mean says more about the run's start than about waking a worker.
constexpr std::uint64_t kMinWakeSamples = 8;
constexpr std::uint64_t kDispatchesPerRareWake = 100;
constexpr std::size_t kMaxWorkerKinds = 256;

struct LatencySamples {
    Ns dispatch_ns = 0;
    Ns wake_ns = 0;
    std::uint64_t dispatches = 0;
    std::uint64_t wakes = 0;

    void add(bool woke, Ns latency_ns) {
        (woke ? wake_ns : dispatch_ns) += latency_ns;
        ++(woke ? wakes : dispatches);
    }

    Latency means() const {
        const auto dispatch = static_cast<Ns>(ratio(dispatch_ns, dispatches));
        const auto wake = static_cast<Ns>(ratio(wake_ns, wakes));
        const bool trust_wakes = wakes >= kMinWakeSamples || (wakes > 0 && dispatches < kMinWakeSamples);
        // A few slow ones must not be charged to the many that a replay may find ready a moment sooner.
        const bool trust_dispatches = dispatches >= kMinWakeSamples || wakes < kMinWakeSamples || dispatch <= wake;
        return {dispatches > 0 && trust_dispatches ? dispatch : wake, trust_wakes ? wake : dispatch};
    }
};

enum class Start : std::uint8_t { Unsampled, Dispatched, Woken };

class ModelBuilder {
public:
    ModelBuilder(ReplayModel& model, const RunGraph& run, const RunGraph::Part& part)
        : model_(model),
          run_(run),
          part_(part),
          process_(model.process),
          tasks_(process_.tasks),
          strands_(process_.strands),
          samples_(kFirstKernel + process_.labels.size()),
          by_stretch_(strands_.size() / Pace::kStrands + 1),
          starts_(strands_.size(), Start::Unsampled) {}

    void build() {
        if (!process_.unobserved.submitters.empty() && strands_.size() > 0) {
            Interval all{kNever, 0};
            for (const StrandId strand : strands_.ids())
                all = {std::min(all.begin_ns, strands_.begin_ns[strand]),
                       std::max(all.end_ns, strands_.end_ns[strand])};
            model_.replayed = all;
        }
        const std::span<const Access> accesses = tasks_.accesses.values();
        model_.has_commuting_tasks =
            std::any_of(accesses.begin(), accesses.end(), [](Access a) { return a.mode() == AccessMode::Commute; });
        model_.scattered = tasks_.predecessors.value_count() > 2 * tasks_.size();
        rank_workers();
        model_.plans.resize(strands_.size());
        if (tasks_.priority.used()) model_.priorities.resize(strands_.size());
        plan_continuations();
        for (const Thread& thread : process_.threads) plan_thread(thread);
        model_.observed.work_ns = Weights(work_ns_);
        model_.runtime_ns = Weights(runtime_ns_);
        plan_throttles();
        plan_lock_waits();
        if (model_.has_child_waits) model_.observed.claim_delay_ns = typical_wake_ns();
        model_.latencies.reserve(samples_.size());
        for (const LatencySamples& samples : samples_) model_.latencies.push_back(samples.means());
        keep_rare_wakes();
        set_paces();
    }

private:
    void rank_workers() {
        std::vector<ThreadId> workers;
        for (const ThreadId id : process_.threads.ids()) {
            if (process_.threads[id].worker) workers.push_back(id);
        }
        const auto worker = [&](ThreadId id) -> const Worker& { return process_.threads[id].worker.value(); };
        const auto key = [&](ThreadId id) {
            return std::tuple(worker(id).kind != "cpu", worker(id).kind, worker(id).id);
        };
        std::sort(workers.begin(), workers.end(), [&](ThreadId a, ThreadId b) { return key(a) < key(b); });
        model_.worker_indexes.resize(process_.threads.size());
        std::vector<std::size_t>& counts = model_.workers_by_kind;
        for (std::size_t i = 0; i < workers.size(); ++i) {
            const bool new_kind = i == 0 || worker(workers[i]).kind != worker(workers[i - 1]).kind;
            if (new_kind && counts.size() < kMaxWorkerKinds) counts.push_back(0);
            // A runtime that is started again gives its new threads the old ids.
            if (new_kind || worker(workers[i]).id != worker(workers[i - 1]).id) ++counts.back();
            model_.worker_indexes[workers[i]] = {counts.size() - 1, counts.back() - 1};
        }
        if (counts.size() == 1 && !process_.devices.used()) counts.front() = process_.worker_count();
        model_.observed.workers = counts.front();
    }

    bool instant(StrandId strand) const {
        return strands_.has(strand, strand_flag::kOutsideWindow) && strands_.runtime_after_ns(strand) == 0 &&
               call_before(process_, process_.threads[process_.thread_of(strand)], strand).duration_ns() == 0;
    }

    // What a strand is to the one before it in its task. `plan_strand` then overrules this where the thread demands.
    void plan_continuations() {
        for (const StrandId strand : strands_.ids()) {
            const StrandId next = strands_.next[strand];
            if (next && !instant(strand)) model_.plans[next].role = StrandRole::Continues;
        }
        for (const Wait& wait : process_.waits) {
            const StrandId after = strands_.next[wait.before];
            if (!after || wait.kind == WaitKind::GroupBegin || instant(wait.before)) continue;
            StrandPlan& plan = model_.plans[after];
            if (wait.kind == WaitKind::Device || plan.role == StrandRole::AfterCall) {
                plan = StrandPlan{kNoLatency, StrandRole::AfterCall};
            } else if (wait.kind == WaitKind::Barrier || wait.kind == WaitKind::Team) {
                plan = StrandPlan{kBarrierExit, StrandRole::Pinned};
            } else if (wait.kind == WaitKind::Throttle) {
                plan = StrandPlan{kThrottleExit, StrandRole::AfterWait};
            } else if (plan.role != StrandRole::Pinned) {
                plan = StrandPlan{kResume,
                                  wait.kind == WaitKind::Children ? StrandRole::AfterChildren : StrandRole::AfterWait};
                model_.has_child_waits |= wait.kind == WaitKind::Children;
            }
        }
    }

    // What is read of a strand, once.
    struct Seen {
        StrandId strand;
        TaskId task;
        StrandId next;
        TaskId child;
        Interval interval;
        Ns free_ns;  // when its thread ended the strand before
    };

    void plan_thread(const Thread& thread) {
        Ns free_ns = -1;
        for (const StrandId strand : thread.strands) {
            const Seen seen{strand,
                            strands_.task[strand],
                            strands_.next[strand],
                            model_.graph.spawned[strand],
                            strands_.interval(strand),
                            free_ns};
            free_ns = seen.interval.end_ns;
            StrandPlan plan;
            if (instant(strand)) {
                work_ns_.add(0);
                runtime_ns_.add(0);
            } else {
                plan = plan_strand(thread, seen);
            }
            plan.keeps_worker = seen.next && (thread.worker ? keeps_worker(thread, seen.next) : !only_polls(thread));
            plan.spawns = static_cast<bool>(seen.child);
            plan.spawns_undeferred = seen.child && tasks_.has(seen.child, task_flag::kUndeferred);
            plan.ends_task = !seen.next && tasks_.kind[seen.task] == TaskKind::Explicit;
            model_.plans[strand] = plan;
            model_.has_queued_strands |= plan.role == StrandRole::Queued;
            if (model_.priorities.empty() || plan.role != StrandRole::Queued) continue;
            model_.priorities[strand] = static_cast<std::int32_t>(
                std::clamp<std::int64_t>(tasks_.priority[seen.task].value_or(0), INT32_MIN, INT32_MAX));
        }
    }

    static bool is_stream(const Thread& thread) { return thread.worker && thread.worker->device; }

    bool only_polls(const Thread& thread) const {
        const auto first = model_.graph.deliveries.lower_bound(thread.strands.first);
        return first != model_.graph.deliveries.end() && thread.strands.contains(first->first);
    }

    bool keeps_worker(const Thread& thread, StrandId next) const {
        const Thread& host = thread.strands.contains(next) ? thread : process_.threads[process_.thread_of(next)];
        return host.worker && model_.plans[next].role >= StrandRole::Continues && !instant(next);
    }

    StrandPlan plan_strand(const Thread& thread, const Seen& seen) {
        const StrandId strand = seen.strand;
        const TaskId task = seen.task;
        StrandPlan plan = model_.plans[strand];
        work_ns_.add(seen.interval.duration_ns());
        if (keep_time_before(thread, seen)) {
            if (plan.role == StrandRole::Continues) plan.role = StrandRole::AfterCall;
            plan.latency_class = kNoLatency;  // it is part of the call's time
        }
        const Ns runtime_ns = seen.next && !only_polls(thread) ? runtime_after(seen) : 0;
        runtime_ns_.add(runtime_ns);
        plan.runtime_after = runtime_ns != 0;
        std::uint32_t latency_class = plan.latency_class;
        if (plan.role == StrandRole::Instant) {
            const bool pinned = tasks_.kind[task] == TaskKind::Member || tasks_.kind[task] == TaskKind::Thread ||
                                tasks_.pinned_worker[task] || is_stream(thread);
            plan.role = pinned ? StrandRole::Pinned : StrandRole::Queued;
            const bool real_start = tasks_.first_strand[task] == strand && tasks_.kind[task] != TaskKind::Thread;
            latency_class = real_start ? kFirstKernel + tasks_.kernel[task].value : kNoLatency;
            plan.latency_class =
                static_cast<std::uint8_t>(std::min<std::uint32_t>(latency_class, StrandPlan::kOfLateKernel));
        }
        if (!thread.worker) plan.role = StrandRole::OffWorker;
        if (latency_class == kNoLatency || latency_class == kThrottleExit) return plan;
        const bool waited_for_nothing = !thread.worker && model_.graph.ready_ns[node_of(strand)] <= seen.free_ns;
        const bool waited_unseen =
            is_stream(thread) &&
            seen.interval.begin_ns - model_.graph.ready_ns[node_of(strand)] > kLongestDeviceLatencyNs;
        if (waited_for_nothing || waited_unseen || threads_are_workers(process_) ||
            thread.is_folded_at(seen.interval.begin_ns)) {
            plan.latency_class = kNoLatency;
            keep_latency(seen);
        } else {
            sample_latency(thread, seen, samples_[latency_class]);
        }
        return plan;
    }

    // The time from when the last of what a strand waited for had come is taken as fixed. True after a call into MPI.
    bool keep_time_before(const Thread& thread, const Seen& seen) {
        const NodeId node = node_of(seen.strand);
        const std::optional<Ns> released_ns = run_.released_ns(part_, node);
        const auto keep = [&](Weights& weights, Ns since_ns) {
            if (weights.empty()) weights = Weights(strands_.size());
            weights.set(seen.strand, std::max<Ns>(0, seen.interval.begin_ns - since_ns));
        };
        if (model_.graph.delivers(seen.strand)) {
            const TaskId held = model_.graph.deliveries.at(seen.strand);
            keep(model_.call_ns, std::max(model_.graph.ready_ns[model_.graph.start[held]], released_ns.value_or(0)));
            return true;
        }
        if (const Interval call = call_before(process_, thread, seen.strand); call.duration_ns() > 0) {
            const bool joins = last_state_before(process_, thread, seen.strand)->kind == StateKind::Joining;
            keep(joins ? model_.start_ns : model_.call_ns, std::max(call.begin_ns, released_ns.value_or(0)));
            return true;
        }
        if (seen.strand != thread.strands.first || !model_.starts_thread(seen.strand)) return false;
        const NodeId before = model_.graph.blocker[node];
        if (before || released_ns)
            keep(model_.start_ns, released_ns ? *released_ns : model_.graph.finish_ns(process_, before));
        return false;
    }

    // For strands in their own order.
    bool waits_after(StrandId strand) {
        const BigVector<Wait>& waits = process_.waits;
        while (next_wait_ < waits.size() && waits[next_wait_].before < strand) ++next_wait_;
        return next_wait_ < waits.size() && waits[next_wait_].before == strand;
    }

    // Where the runtime ran the new task on the spot, the creator's share is the way back from it.
    Ns runtime_after(const Seen& seen) {
        const StrandId next = seen.next;
        if (next != seen.strand + 1 && seen.child && !strands_.has(next, strand_flag::kStartsRun) &&
            !waits_after(seen.strand))
            return strands_.begin_ns[next] - strands_.end_ns[next - 1];
        return strands_.has(seen.strand, strand_flag::kRuntimeAfter) ? strands_.begin_ns[next] - seen.interval.end_ns
                                                                     : 0;
    }

    // In a fold it is the sum of many, and so no sample of one. In a wait that had nothing to wait for, it is the work
    // of that very call, such as putting a matrix together again.
    void keep_latency(const Seen& seen) {
        if (model_.own_latency_ns.empty()) model_.own_latency_ns = Weights(strands_.size());
        Ns ready_ns = std::max(model_.graph.ready_ns[node_of(seen.strand)], seen.free_ns);
        // A thread's wait for input, or for a time limit, takes as long as it did.
        if (threads_are_workers(process_) && model_.graph.blocking_strand(node_of(seen.strand)) == seen.strand - 1)
            ready_ns = seen.free_ns;
        model_.own_latency_ns.set(seen.strand, std::max<Ns>(0, seen.interval.begin_ns - ready_ns));
    }

    void sample_latency(const Thread& thread, const Seen& seen, LatencySamples& samples) {
        const StrandId strand = seen.strand;
        const Ns fetch_ns = thread.states.empty() ? 0 : fetch_before_ns(process_, thread, strand);
        if (fetch_ns > 0) {
            if (model_.fetch_ns.empty()) model_.fetch_ns = Weights(strands_.size());
            model_.fetch_ns.set(strand, fetch_ns);
        }
        Ns ready_ns = model_.graph.ready_ns[node_of(strand)];
        if (model_.replayed) ready_ns = std::max(ready_ns, model_.replayed->begin_ns);
        // Taking turns is simulated, so it must not count as latency too.
        if (model_.has_commuting_tasks) ready_ns = std::max(ready_ns, turns().ready_ns(strand));
        const Ns latency_ns = std::max<Ns>(0, seen.interval.begin_ns - std::max(ready_ns, seen.free_ns) - fetch_ns);
        const bool woke = ready_ns > seen.free_ns;
        samples.add(woke, latency_ns);
        if (&samples < &samples_[kFirstKernel]) return;
        by_stretch_[strand.value / Pace::kStrands].add(woke, latency_ns);
        starts_[strand] = woke ? Start::Woken : Start::Dispatched;
        if (woke && wakes_.size() <= strands_.size() / kDispatchesPerRareWake) wakes_.emplace_back(strand, latency_ns);
    }

    // Where workers hardly ever ran dry, the few times that they did are accidents, and often long ones. Their mean
    // must not be charged to each of the many that a replay may find, so they stay with the strands that had them.
    void keep_rare_wakes() {
        LatencySamples all;
        for (const LatencySamples& samples : by_stretch_) {
            all.wakes += samples.wakes;
            all.dispatches += samples.dispatches;
        }
        if (wakes_.empty() || all.wakes * kDispatchesPerRareWake > all.dispatches) return;
        for (Latency& latency : std::span(model_.latencies).subspan(kFirstKernel))
            latency.wake_ns = latency.dispatch_ns;
        if (model_.own_latency_ns.empty()) model_.own_latency_ns = Weights(strands_.size());
        for (const auto& [strand, latency_ns] : wakes_) {
            model_.own_latency_ns.set(strand, latency_ns);
            model_.plans[strand].latency_class = kNoLatency;
            starts_[strand] = Start::Unsampled;
        }
    }

    void set_paces() {
        constexpr std::uint64_t kLeastSamples = 128;
        std::vector<LatencySamples> modelled(by_stretch_.size());
        for (const StrandId strand : strands_.ids()) {
            if (starts_[strand] == Start::Unsampled) continue;
            const Latency& mean = model_.mean_latency_of(strand);
            const bool woke = starts_[strand] == Start::Woken;
            modelled[strand.value / Pace::kStrands].add(woke, woke ? mean.wake_ns : mean.dispatch_ns);
        }
        const auto pace = [&](std::uint64_t samples, Ns seen_ns, Ns modelled_ns) {
            return samples >= kLeastSamples && modelled_ns > 0 ? static_cast<float>(ratio(seen_ns, modelled_ns)) : 1;
        };
        for (std::size_t i = 0; i < modelled.size(); ++i) {
            const LatencySamples& seen = by_stretch_[i];
            model_.paces.push_back({pace(seen.dispatches, seen.dispatch_ns, modelled[i].dispatch_ns),
                                    pace(seen.wakes, seen.wake_ns, modelled[i].wake_ns)});
        }
    }

    Ns typical_wake_ns() const {
        LatencySamples all;
        for (const LatencySamples& samples : std::span(samples_).subspan(kFirstKernel)) {
            all.wake_ns += samples.wake_ns;
            all.wakes += samples.wakes;
        }
        // A run on one worker shows no wake-up. A short one is assumed, unless the tasks are too small to hide it.
        constexpr Ns kAssumedWakeNs = 5000;
        if (all.wakes >= kMinWakeSamples && model_.observed.workers > 1) return all.means().wake_ns;
        return std::min(kAssumedWakeNs, process_.duration_ns / static_cast<Ns>(10 * tasks_.size()));
    }

    const Exclusions& turns() {
        if (!exclusions_) exclusions_.emplace(process_, model_.graph);
        return *exclusions_;
    }

    void plan_lock_waits() {
        const Locks& locks = process_.locks;
        if (locks.waits.empty()) return;
        Column<LockId, std::uint8_t> is_simulated(locks.count, 0);
        for (const LockHold& hold : locks.holds) is_simulated[hold.lock] = 1;
        model_.lock_ns = Weights(strands_.size());
        for (const LockWait& wait : locks.waits)
            model_.lock_ns.set(wait.after, scaled(interval_of(process_, wait).duration_ns(),
                                                  is_simulated[wait.lock] != 0 ? wait.after_release : 1));
    }

    void plan_throttles() {
        BigVector<Ns> ends;
        for (const Wait& wait : process_.waits) {
            const StrandId after = strands_.next[wait.before];
            if (wait.kind != WaitKind::Throttle || !after || instant(after)) continue;
            if (ends.empty()) {
                for (const TaskId task : tasks_.ids()) {
                    if (tasks_.kind[task] == TaskKind::Explicit && tasks_.last_strand[task])
                        ends.push_back(process_.end_ns(task));
                }
                std::sort(ends.begin(), ends.end());
            }
            const auto finished = static_cast<std::size_t>(
                std::lower_bound(ends.begin(), ends.end(), strands_.begin_ns[after]) - ends.begin());
            if (finished == 0) continue;
            model_.throttles.push_back({finished, after});
            samples_[kThrottleExit].wake_ns +=
                strands_.begin_ns[after] - std::max(ends[finished - 1], strands_.end_ns[wait.before]);
            ++samples_[kThrottleExit].wakes;
        }
        std::sort(model_.throttles.begin(), model_.throttles.end(),
                  [](const auto& a, const auto& b) { return a.finished_tasks < b.finished_tasks; });
    }

    ReplayModel& model_;
    const RunGraph& run_;
    const RunGraph::Part& part_;
    const Process& process_;
    const TaskTable& tasks_;
    const StrandTable& strands_;
    BigVector<LatencySamples> samples_;
    std::vector<LatencySamples> by_stretch_;  // of the starts of tasks
    Column<StrandId, Start> starts_;
    BigVector<std::pair<StrandId, Ns>> wakes_;  // as long as they may be rare
    std::optional<Exclusions> exclusions_;
    Weights::Writer work_ns_;  // strands are planned in their own order
    Weights::Writer runtime_ns_;
    std::size_t next_wait_ = 0;
};

}  // namespace

RunCosts RunModel::observed_costs() const {
    RunCosts costs;
    for (const ReplayModel& part : parts) costs.parts.push_back(part.observed);
    return costs;
}

Available<RunModel> build_run_model(const RunGraph& graph, Ns observed_ns) {
    RunModel run{graph, {}, observed_ns};
    for (const RunGraph::Part& part : graph.parts()) {
        const Process& process = part.process;
        if (!process.health.unfinished.empty() && !process.whole_duration_ns)
            return Unavailable{process.health.unfinished};
        if (process.runtimes.size() > 1)
            return Unavailable{"the program uses more than one runtime, and their workers share cores"};
        run.parts.push_back({process, part.graph, process.runtimes.empty() ? Runtime{} : process.runtimes.front()});
    }
    parallel_for(run.parts.size(), [&](std::size_t i) { ModelBuilder(run.parts[i], graph, graph.parts()[i]).build(); });
    return run;
}

}  // namespace taskscope
