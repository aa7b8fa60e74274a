#include "engine/job/anchors.hpp"

namespace taskscope {

// A worker or the main thread releases a message's task only when its data was there already, and is not held up by it.
Anchors::Anchors(const Process& process, const StrandGraph& graph) : process_(process), graph_(graph) {
    const MessageWaits waits(process, graph);
    for (const auto& [strand, task] : process.releases) {
        if (!waits.holds_message(task)) continue;
        const Thread& thread = process.threads[process.thread_of(strand)];
        if (thread.worker || thread.main) continue;
        release_of_task_[task.value] = strand;
        task_of_release_[strand.value] = task;
    }
}

StrandId Anchors::first_from(ThreadId thread, Ns time_ns) const {
    return process_.threads[thread].strands.partition_point(
        [&](StrandId strand) { return process_.strands.begin_ns[strand] < time_ns; });
}

TaskId Anchors::task_of(const Request& request) const {
    const Ns under_way_ns = std::max(request.posted_ns, request.completed_ns);
    return request.task && graph_.ready_ns[graph_.start[request.task]] <= under_way_ns ? request.task : TaskId();
}

std::optional<StrandId> Anchors::before_release(StrandId strand) const {
    if (task_of_release_.empty()) return std::nullopt;
    const auto found = task_of_release_.find(strand.value);
    if (found == task_of_release_.end()) return std::nullopt;
    return graph_.blocking_strand(graph_.start[found->second]);
}

Step Anchors::step_of(const Phases& phases, StrandId strand) const {
    const Step step = taskscope::step_of(process_, phases, graph_, strand);
    const std::optional<StrandId> before = before_release(strand);
    return before ? Step{.interval = step.interval, .previous = *before, .kind = Step::Kind::Communication} : step;
}

StrandId Anchors::posted_after(const Request& request) const {
    const StrandTable& strands = process_.strands;
    if (const TaskId task = task_of(request)) {
        const StrandId blocker = graph_.blocking_strand(graph_.start[task]);
        if (blocker && strands.end_ns[blocker] <= request.posted_ns) return blocker;
        return process_.tasks.creator[task];
    }
    const IdRange<StrandId> own = process_.threads[request.thread].strands;
    const StrandId next = first_from(request.thread, request.posted_ns + 1);
    if (next == own.first) return {};
    // The thread may have waited for tasks in between.
    if (next != own.last && strands.end_ns[next - 1] < request.posted_ns) {
        const StrandId blocker = holdup_of(process_, graph_, next).strand;
        if (blocker && strands.end_ns[blocker] <= request.posted_ns) return blocker;
    }
    return next - 1;
}

cluster::Anchor Anchors::of(const Request& request) const {
    cluster::Anchor anchor{posted_after(request)};
    if (request.wait.duration_ns() > 0) {
        const StrandId next = first_from(request.waiter, request.wait.end_ns);
        if (process_.threads[request.waiter].strands.contains(next)) anchor.resumed = next;
    }
    if (const TaskId task = task_of(request)) {
        if (const auto found = release_of_task_.find(task.value); found != release_of_task_.end())
            anchor.released = found->second;
    }
    return anchor;
}

}  // namespace taskscope
