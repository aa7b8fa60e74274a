#include "simulate/replay_model.hpp"

#include "analysis/pending_tasks.hpp"
#include "analysis/worker_activity.hpp"

namespace taskscope {
namespace {

enum LatencyClass : std::uint32_t { kNone, kResume, kBarrierExit, kThrottleExit, kFirstKernel };

// With fewer wake-ups than this, their mean says more about the run's start than about waking a worker.
constexpr std::uint64_t kMinWakeSamples = 8;
constexpr std::size_t kMaxWorkerKinds = 256;

struct LatencySamples {
    Ns dispatch_ns = 0;
    Ns wake_ns = 0;
    std::uint64_t dispatches = 0;
    std::uint64_t wakes = 0;

    Latency means() const {
        const auto dispatch = static_cast<Ns>(ratio(dispatch_ns, dispatches));
        const auto wake = static_cast<Ns>(ratio(wake_ns, wakes));
        const bool trust_wakes = wakes >= kMinWakeSamples || (wakes > 0 && dispatches < kMinWakeSamples);
        return {dispatches > 0 ? dispatch : wake, trust_wakes ? wake : dispatch};
    }
};

class ModelBuilder {
public:
    explicit ModelBuilder(ReplayModel& model)
        : model_(model),
          process_(model.process),
          tasks_(process_.tasks),
          strands_(process_.strands),
          samples_(kFirstKernel + process_.labels.size()) {}

    void build() {
        if (!process_.unobserved.submitters.empty() && strands_.size() > 0) {
            model_.replayed = {*std::min_element(strands_.begin_ns.begin(), strands_.begin_ns.end()),
                               *std::max_element(strands_.end_ns.begin(), strands_.end_ns.end())};
        }
        const std::span<const Access> accesses = tasks_.accesses.values();
        model_.has_commuting_tasks =
            std::any_of(accesses.begin(), accesses.end(), [](Access a) { return a.mode() == AccessMode::Commute; });
        rank_workers();
        model_.plans.resize(strands_.size());
        model_.observed.work_ns = Weights(strands_.size());
        if (tasks_.priority.used()) model_.priorities.resize(strands_.size());
        plan_continuations();
        for (const Thread& thread : process_.threads) {
            for (const StrandId strand : thread.strands) plan(thread, strand);
        }
        plan_throttles();
        note_task_facts();
        if (model_.has_child_waits) model_.observed.claim_delay_ns = typical_wake_ns();
        for (const LatencySamples& samples : samples_) model_.latencies.push_back(samples.means());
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
        model_.seats.resize(process_.threads.size());
        std::vector<std::size_t>& counts = model_.workers_by_kind;
        for (std::size_t i = 0; i < workers.size(); ++i) {
            const bool new_kind = i == 0 || worker(workers[i]).kind != worker(workers[i - 1]).kind;
            if (new_kind && counts.size() < kMaxWorkerKinds) counts.push_back(0);
            // A runtime that is started again gives its new threads the old ids.
            if (new_kind || worker(workers[i]).id != worker(workers[i - 1]).id) ++counts.back();
            model_.seats[workers[i]] = {counts.size() - 1, counts.back() - 1};
        }
        if (counts.size() == 1) counts.front() = process_.worker_count();
        model_.observed.workers = counts.front();
    }

    bool instant(StrandId strand) const {
        return strands_.has(strand, strand_flag::kOutsideWindow) && strands_.runtime_after_ns(strand) == 0;
    }

    // What a strand is to the one before it in its task. `plan` then overrules this where the thread demands.
    void plan_continuations() {
        for (const StrandId strand : strands_.ids()) {
            if (strands_.next[strand] && !instant(strand))
                model_.plans[strands_.next[strand]].role = StrandRole::Continues;
        }
        for (const Wait& wait : process_.waits) {
            const StrandId after = strands_.next[wait.before];
            if (!after || wait.kind == WaitKind::GroupBegin || instant(wait.before)) continue;
            StrandPlan& plan = model_.plans[after];
            if (wait.kind == WaitKind::Barrier || wait.kind == WaitKind::Team) {
                plan = StrandPlan{StrandRole::Pinned, kBarrierExit};
            } else if (wait.kind == WaitKind::Throttle) {
                plan = StrandPlan{StrandRole::AfterWait, kThrottleExit};
            } else if (plan.role != StrandRole::Pinned) {
                plan = StrandPlan{wait.kind == WaitKind::Children ? StrandRole::AfterChildren : StrandRole::AfterWait,
                                  kResume};
                model_.has_child_waits |= wait.kind == WaitKind::Children;
            }
        }
    }

    void plan(const Thread& thread, StrandId strand) {
        const TaskId task = strands_.task[strand];
        StrandPlan& plan = model_.plans[strand];
        if (instant(strand)) {
            plan = StrandPlan{};
            return;
        }
        // Time inside MPI is kept as it was observed.
        const Ns blocked_ns = process_.communication.observed ? blocked_after_ns(process_, thread, strand) : 0;
        model_.observed.work_ns.set(strand, strands_.weight_ns(strand) + blocked_ns);
        plan.runtime_ns = static_cast<float>(runtime_after(strand));
        if (plan.role == StrandRole::Instant) {
            const bool pinned = tasks_.kind[task] == TaskKind::Member || tasks_.kind[task] == TaskKind::Thread ||
                                tasks_.pinned_worker[task];
            plan.role = pinned ? StrandRole::Pinned : StrandRole::Queued;
            const bool real_start = tasks_.first_strand[task] == strand && tasks_.kind[task] != TaskKind::Thread;
            plan.latency_class = real_start ? kFirstKernel + tasks_.kernel[task].value : kNone;
        }
        if (!thread.worker) plan.role = StrandRole::OffWorker;
        if (plan.latency_class == kNone || plan.latency_class == kThrottleExit) return;
        sample_latency(thread, strand, samples_[plan.latency_class]);
    }

    // Where the runtime ran the new task on the spot, the creator's share is the way back from it.
    Ns runtime_after(StrandId strand) const {
        const StrandId next = strands_.next[strand];
        if (!next || next == strand + 1 || strands_.has(next, strand_flag::kStartsRun) ||
            !model_.graph.spawned[strand] || !process_.waits_after(strand).empty()) {
            return strands_.runtime_after_ns(strand);
        }
        return strands_.begin_ns[next] - strands_.end_ns[next - 1];
    }

    void sample_latency(const Thread& thread, StrandId strand, LatencySamples& samples) {
        const Ns fetch_ns = thread.states.empty() ? 0 : fetch_before_ns(process_, thread, strand);
        if (fetch_ns > 0) {
            if (model_.fetch_ns.empty()) model_.fetch_ns = Weights(strands_.size());
            model_.fetch_ns.set(strand, fetch_ns);
        }
        const Ns free_ns = strand == thread.strands.first ? -1 : strands_.end_ns[strand - 1];
        Ns ready_ns = model_.graph.ready_ns[node_of(strand)];
        if (model_.replayed) ready_ns = std::max(ready_ns, model_.replayed->begin_ns);
        // Taking turns is simulated, so it must not count as latency too.
        if (model_.has_commuting_tasks) ready_ns = std::max(ready_ns, turns().ready_ns(strand));
        const Ns latency_ns = std::max<Ns>(0, strands_.begin_ns[strand] - std::max(ready_ns, free_ns) - fetch_ns);
        (ready_ns <= free_ns ? samples.dispatch_ns : samples.wake_ns) += latency_ns;
        ++(ready_ns <= free_ns ? samples.dispatches : samples.wakes);
    }

    void note_task_facts() {
        for (const StrandId strand : strands_.ids()) {
            StrandPlan& plan = model_.plans[strand];
            const TaskId task = strands_.task[strand];
            const TaskId child = model_.graph.spawned[strand];
            const StrandId next = strands_.next[strand];
            plan.keeps_worker = next && model_.plans[next].role >= StrandRole::Continues;
            plan.spawns = static_cast<bool>(child);
            plan.spawns_undeferred = child && tasks_.has(child, task_flag::kUndeferred);
            plan.ends_task = !next && tasks_.kind[task] == TaskKind::Explicit;
            if (plan.role != StrandRole::Queued || model_.priorities.empty()) continue;
            model_.priorities[strand] = static_cast<std::int32_t>(
                std::clamp<std::int64_t>(tasks_.priority[task].value_or(0), INT32_MIN, INT32_MAX));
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

    const Turns& turns() {
        if (!turns_) turns_.emplace(process_, model_.graph);
        return *turns_;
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
    const Process& process_;
    const TaskTable& tasks_;
    const StrandTable& strands_;
    std::vector<LatencySamples> samples_;
    std::optional<Turns> turns_;
};

}  // namespace

Available<ReplayModel> build_replay_model(const Process& process, const StrandGraph& graph) {
    if (!process.health.unfinished.empty() && !process.whole_duration_ns) return Unavailable{process.health.unfinished};
    if (process.runtimes.size() > 1)
        return Unavailable{"the program uses more than one runtime, and their workers share cores"};
    ReplayModel model{process, graph, process.runtimes.empty() ? Runtime{} : process.runtimes.front()};
    ModelBuilder(model).build();
    return model;
}

}  // namespace taskscope
