#include "engine/analysis/pending_tasks.hpp"

#include <tuple>

#include "base/parallel.hpp"

namespace taskscope {

Submissions::Submissions(const Process& process, const Phases& phases, const StrandGraph& graph)
    : process_(process), phases_(phases), graph_(graph), unblocked_(process.strands.size()) {
    const StrandTable& strands = process.strands;
    // A throttle is the runtime holding submission back, and no wait that the program asked for.
    for (const Wait& wait : process.waits) {
        const StrandId after = strands.next[wait.before];
        if (after && wait.kind != WaitKind::GroupBegin && wait.kind != WaitKind::Throttle) unblocked_[after] = after;
    }
    for (const TaskId task : process.tasks.ids()) {
        const StrandId creator =
            process.tasks.has(task, task_flag::kUndeferred) ? process.tasks.creator[task] : StrandId();
        if (const StrandId after = creator ? strands.next[creator] : StrandId()) unblocked_[after] = after;
    }
    for (const TaskId task : process.tasks.ids()) {
        StrandId since = process.tasks.first_strand[task];
        for (StrandId strand = since; strand; strand = strands.next[strand])
            since = unblocked_[strand] = unblocked_[strand] ? strand : since;
    }
}

Exclusions::Exclusions(const Process& process, const StrandGraph& graph) : process_(process), graph_(graph) {
    const TaskTable& tasks = process_.tasks;
    std::vector<std::tuple<DataId, Ns, TaskId>> commuting;
    const auto delay = [&](TaskId task, Ns until_ns) {
        if (turn_ns_.empty()) turn_ns_.assign(tasks.size(), 0);
        turn_ns_[task] = std::max(turn_ns_[task], std::min(until_ns, process_.begin_ns(task)));
    };
    for (const TaskId task : tasks.accesses.value_count() > 0 ? tasks.ids() : IdRange<TaskId>()) {
        for (const Access access : tasks.accesses[task]) {
            if (access.mode() == AccessMode::Read || access.mode() == AccessMode::Write || !tasks.first_strand[task])
                continue;
            if (access.mode() == AccessMode::Commute)
                commuting.emplace_back(access.data(), process_.begin_ns(task), task);
            delay(task, tasks.ready_ns[task]);
        }
    }
    std::sort(commuting.begin(), commuting.end());
    for (std::size_t i = 1; i < commuting.size(); ++i) {
        const auto& [data, begin_ns, task] = commuting[i];
        if (data == std::get<DataId>(commuting[i - 1]))
            delay(task, process_.end_ns(std::get<TaskId>(commuting[i - 1])));
    }
}

Interval Submissions::awaited(TaskId task) const {
    const TaskTable& tasks = process_.tasks;
    const Ns submit_ns = tasks.submit_ns[task];
    const StrandId creator =
        tasks.creator[tasks.has(task, task_flag::kPart) && tasks.parent[task] ? tasks.parent[task] : task];
    if (!creator && process_.unobserved.submitters.empty()) return {submit_ns, submit_ns};
    const StrandId since = creator ? unblocked_[creator] : StrandId();
    Ns from_ns = since ? process_.strands.begin_ns[since] : 0;
    for (const TaskId predecessor : tasks.predecessors[task]) {
        from_ns = std::max(from_ns, graph_.finish_ns(process_, graph_.done[predecessor]));
        if (from_ns >= submit_ns) break;
    }
    if (from_ns >= submit_ns) return {submit_ns, submit_ns};
    const Phase* phase = phases_.next_from(submit_ns - 1);
    return {std::min(submit_ns, phase != nullptr ? std::max(from_ns, phase->interval.begin_ns) : submit_ns), submit_ns};
}

Ns ready_ns_of(const Process& process, const StrandGraph* graph, TaskId task) {
    const StrandId first = process.tasks.first_strand[task];
    const bool derivable = graph != nullptr && first && process.unobserved.submissions.empty();
    const Ns reported_ns = process.tasks.ready_ns[task];
    return reported_ns == kUnobserved && derivable ? graph->ready_ns[node_of(first)] : reported_ns;
}

Interval time_in_queue(const Process& process, TaskId task) {
    const TaskTable& tasks = process.tasks;
    const Ns queued_ns = tasks.queued_ns[task];
    if (queued_ns == kUnobserved || tasks.kind[task] != TaskKind::Explicit) return {};
    return {queued_ns, std::max(queued_ns, tasks.first_strand[task] ? process.begin_ns(task) : process.duration_ns)};
}

std::map<std::uint32_t, TimeBins> count_queued_tasks(const Process& process, Interval range, std::size_t bins) {
    std::map<std::uint32_t, TimeBins> queues;
    if (!process.tasks.queue.used()) return queues;
    for (const Thread& thread : process.threads) {
        if (thread.worker) queues.try_emplace(thread.worker->id, range, bins);
    }
    for (const TaskId task : process.tasks.ids()) {
        const auto worker = process.tasks.queue[task];
        const auto queue = worker ? queues.find(static_cast<std::uint32_t>(*worker)) : queues.end();
        if (queue != queues.end()) queue->second.add(time_in_queue(process, task));
    }
    return queues;
}

TaskCounts count_tasks_over_time(const Process& process, const StrandGraph& graph, Interval range, std::size_t bins) {
    const TaskTable& tasks = process.tasks;
    const StrandTable& strands = process.strands;
    TaskCounts counts{{range, bins}, {range, bins}};
    const auto count_submitted = [&] {
        for (const TaskId task : tasks.ids()) {
            if (tasks.kind[task] != TaskKind::Explicit) continue;
            counts.submitted.add({tasks.submit_ns[task],
                                  tasks.has(task, task_flag::kFinished) ? process.end_ns(task) : process.duration_ns});
        }
    };
    const auto count_ready = [&] {
        counts.ready_for_worker.resize(process.threads.size());
        for (const ThreadId id : process.threads.ids()) {
            const Thread& thread = process.threads[id];
            if (!thread.worker) continue;
            TimeBins& own = counts.ready_for_worker[id] = TimeBins(range, bins);
            for (const StrandId strand : thread.strands) {
                const TaskId task = strands.task[strand];
                if (!strands.has(strand, strand_flag::kStartsRun) || tasks.first_strand[task] != strand ||
                    tasks.kind[task] != TaskKind::Explicit)
                    continue;
                own.add({std::max(graph.ready_ns[node_of(strand)], tasks.ready_ns[task]), strands.begin_ns[strand]});
            }
            counts.ready.merge(own);
        }
    };
    in_parallel(count_ready, count_submitted);
    return counts;
}

}  // namespace taskscope
