#include "engine/analysis/observed_path.hpp"

#include "engine/analysis/worker_activity.hpp"

namespace taskscope {

// Of those that end last, the one that the graph puts last; a window leaves many empty ones at its end.
StrandId last_strand(const Process& process, const StrandGraph& graph) {
    const StrandTable& strands = process.strands;
    StrandId last;
    for (const Thread& thread : process.threads) {
        StrandId candidate = thread.strands.last;
        while (candidate != thread.strands.first && strands.has(candidate - 1, strand_flag::kOutsideWindow))
            candidate = candidate - 1;
        if (candidate == thread.strands.first) continue;
        const auto rank = [&](StrandId strand) {
            return std::pair(strands.end_ns[strand], graph.ready_ns[node_of(strand)]);
        };
        if (!last || rank(candidate - 1) > rank(last)) last = candidate - 1;
    }
    return last;
}

namespace {

void charge(const Process& process, const Phases& phases, StrandId strand, const Interval& interval,
            ObservedPath& path) {
    const TaskId task = process.strands.task[strand];
    if (process.tasks.kind[task] == TaskKind::Thread && process.communication.rank_is_worker) {
        path.program_ns += interval.duration_ns();
    } else if (process.tasks.kind[task] == TaskKind::Thread) {
        const Ns inside_ns = phases.inside_ns(interval);
        path.submission_ns += inside_ns;
        path.serial_ns += interval.duration_ns() - inside_ns;
    } else if (process.tasks.kind[task] == TaskKind::Helper) {
        path.runtime_ns += interval.duration_ns();
    } else {
        path.kernel_ns[process.tasks.kernel[task]] += interval.duration_ns();
        path.tasks_ns += interval.duration_ns();
    }
}

Holdup holdup_on(const Process& process, const StrandGraph& graph, const Thread& thread, StrandId strand) {
    const StrandTable& strands = process.strands;
    const bool first = strand == thread.strands.first;
    Holdup holdup{.ready_ns = graph.ready_ns[node_of(strand)], .free_ns = first ? 0 : strands.end_ns[strand - 1]};
    const TaskId task = strands.task[strand];
    if (holdup.ready_ns < holdup.free_ns) {
        holdup.reason = Holdup::Reason::BusyWorker;
        holdup.strand = strand - 1;
    } else if ((holdup.strand = graph.blocking_strand(node_of(strand)))) {
        const TaskId whole =
            process.tasks.has(task, task_flag::kPart) && process.tasks.parent[task] ? process.tasks.parent[task] : task;
        holdup.reason = Holdup::Reason::Dependency;
        if (strands.task[holdup.strand] == task) holdup.reason = Holdup::Reason::OwnTask;
        if (process.tasks.first_strand[task] == strand && holdup.strand == process.tasks.creator[whole])
            holdup.reason = Holdup::Reason::Submission;
    }
    holdup.latency_ns = strands.begin_ns[strand] - std::max(holdup.ready_ns, holdup.free_ns);
    const auto explain = [&](Ns& part_ns, StateKind state) {
        if (holdup.latency_ns <= 0 || thread.states.empty()) return;
        holdup.latency_ns -= part_ns = std::min(holdup.latency_ns, state_before_ns(process, thread, strand, state));
    };
    if (process.communication.observed) {
        explain(holdup.communication_ns, StateKind::Communicating);
        explain(holdup.joining_ns, StateKind::Joining);
    }
    explain(holdup.transfer_ns, StateKind::Fetching);
    return holdup;
}

}  // namespace

Holdup holdup_of(const Process& process, const StrandGraph& graph, StrandId strand) {
    return holdup_on(process, graph, process.threads[process.thread_of(strand)], strand);
}

PathTimes& PathTimes::operator+=(const PathTimes& other) {
    for (const auto part :
         {&PathTimes::tasks_ns, &PathTimes::program_ns, &PathTimes::submission_ns, &PathTimes::serial_ns,
          &PathTimes::runtime_ns, &PathTimes::latency_ns, &PathTimes::transfer_ns, &PathTimes::communication_ns})
        this->*part += other.*part;
    resource_steps += other.resource_steps;
    return *this;
}

[[gnu::flatten]] ObservedPath observed_path(const Process& process, const Phases& phases, const StrandGraph& graph,
                                            bool keep_strands) {
    const StrandTable& strands = process.strands;
    ObservedPath path;
    path.kernel_ns.assign(process.labels.size(), 0);
    const Thread* thread = nullptr;
    std::size_t steps = 0;
    Ns now_ns = process.duration_ns;
    const auto step_back = [&](Ns length_ns, Ns& account) {
        length_ns = std::clamp<Ns>(length_ns, 0, now_ns);
        account += length_ns;
        now_ns -= length_ns;
    };
    // The limit on steps matters only for a trace whose times contradict its edges.
    for (StrandId strand = last_strand(process, graph); strand && now_ns > 0 && steps++ < strands.size();) {
        step_back(now_ns - strands.end_ns[strand], path.runtime_ns);
        const Ns begin_ns = std::min(strands.begin_ns[strand], now_ns);
        charge(process, phases, strand, {begin_ns, now_ns}, path);
        now_ns = begin_ns;
        if (keep_strands) path.strands.push_back(strand);
        if (thread == nullptr || !thread->strands.contains(strand))
            thread = &process.threads[process.thread_of(strand)];
        const Holdup holdup = holdup_on(process, graph, *thread, strand);
        step_back(holdup.transfer_ns, path.transfer_ns);
        step_back(holdup.communication_ns, path.communication_ns);
        step_back(holdup.joining_ns, path.serial_ns);
        step_back(holdup.latency_ns, path.latency_ns);
        if (holdup.reason == Holdup::Reason::BusyWorker) ++path.resource_steps;
        strand = holdup.strand;
    }
    path.serial_ns += now_ns;
    std::reverse(path.strands.begin(), path.strands.end());
    return path;
}

}  // namespace taskscope
