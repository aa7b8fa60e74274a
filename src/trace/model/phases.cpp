#include "trace/model/phases.hpp"

#include "trace/model/plain_threads.hpp"

namespace taskscope {
namespace {

struct Submission {
    Interval interval;
    TaskId task;
};

// What is nested in a team lies inside the team's own interval, and need not be listed.
bool is_outermost_submission(const TaskTable& tasks, TaskId task) {
    if (tasks.kind[task] != TaskKind::Explicit && tasks.kind[task] != TaskKind::Team) return false;
    if (!tasks.has(task, task_flag::kSiblingData) && tasks.kind[task] == TaskKind::Explicit) {
        return !tasks.has(task, task_flag::kPart);
    }
    const TaskId parent = tasks.parent[task];
    return !parent || tasks.kind[parent] == TaskKind::Thread;
}

template <typename Visit>
void for_each_outermost_submission(const Process& process, Visit visit) {
    const TaskTable& tasks = process.tasks;
    // Without tasks, work is in flight whenever a thread runs beside the main one, or that is the only one.
    for (const Thread& thread : threads_are_workers(process) ? std::span(process.threads) : std::span<const Thread>()) {
        if (!thread.worker || (thread.main && process.threads.size() > 1)) continue;
        for (const StrandId strand : thread.strands) {
            if (process.strands.weight_ns(strand) > 0) visit(process.strands.interval(strand), thread.own_task);
        }
    }
    for (const TaskId task : tasks.ids()) {
        if (!is_outermost_submission(tasks, task)) continue;
        Ns end_ns = process.duration_ns;
        if (tasks.kind[task] == TaskKind::Team) {
            const StrandId creator = tasks.creator[task];
            // The creator's next strand is the empty one between the submission and the wait.
            const StrandId waiting =
                creator && process.waits_after(creator).empty() ? process.strands.next[creator] : creator;
            if (waiting && process.strands.next[waiting])
                end_ns = process.strands.begin_ns[process.strands.next[waiting]];
        } else if (tasks.has(task, task_flag::kFinished)) {
            end_ns = process.end_ns(task);
        }
        const Ns submit_ns = tasks.submit_ns[task];
        const bool cut_away = tasks.has(task, task_flag::kOutsideWindow) && end_ns <= submit_ns;
        if (!cut_away) visit(Interval{submit_ns, std::max(end_ns, submit_ns)}, task);
    }
}

// With one submitting thread, they are in order as they are.
template <typename Visit>
void for_each_submission_in_order(const Process& process, Visit visit) {
    const TaskTable& tasks = process.tasks;
    bool in_order = !threads_are_workers(process);
    Ns latest_ns = 0;
    std::size_t count = 0;
    for (const TaskId task : tasks.ids()) {
        if (!is_outermost_submission(tasks, task)) continue;
        in_order &= latest_ns <= tasks.submit_ns[task];
        latest_ns = tasks.submit_ns[task];
        ++count;
    }
    if (in_order) return for_each_outermost_submission(process, visit);
    BigVector<Submission> submissions;
    submissions.reserve(count);
    for_each_outermost_submission(process, [&](const Interval& interval, TaskId task) {
        submissions.push_back({interval, task});
    });
    std::sort(submissions.begin(), submissions.end(), [](const Submission& a, const Submission& b) {
        return std::pair(a.interval.begin_ns, a.task) < std::pair(b.interval.begin_ns, b.task);
    });
    for (const auto& [interval, task] : submissions) visit(interval, task);
}

std::vector<Interval> waits_for_all(const Process& process) {
    std::vector<Interval> waits;
    for (const Wait& wait : process.waits) {
        const StrandId after = process.strands.next[wait.before];
        if (wait.kind == WaitKind::All && after)
            waits.push_back({process.strands.end_ns[wait.before], process.strands.begin_ns[after]});
    }
    std::sort(waits.begin(), waits.end(), [](const Interval& a, const Interval& b) { return a.end_ns < b.end_ns; });
    return waits;
}

}  // namespace

Phases::Phases(const Process& process) {
    if (!process.unobserved.times.empty()) return;
    const TaskTable& tasks = process.tasks;
    const std::vector<Interval> waits = waits_for_all(process);
    auto wait = waits.begin();
    Ns open_until_ns = -1;
    // A wait that began after the last task had ended, as at shutdown, does not prolong the phase.
    const auto close = [&] {
        if (phases_.empty() || wait == waits.end() || open_until_ns != wait->end_ns) return;
        Ns& end_ns = phases_.back().interval.end_ns;
        if (wait->begin_ns <= end_ns) end_ns = std::max(end_ns, wait->end_ns);
    };
    PackedColumn<PendingId, Ns>::Writer begins;
    PackedColumn<PendingId, Ns>::Writer ends;
    Ns pending_until_ns = 0;
    for_each_submission_in_order(process, [&](const Interval& interval, TaskId task) {
        if (phases_.empty() || interval.begin_ns > pending_until_ns) {
            if (!phases_.empty()) ends.add(pending_until_ns);
            begins.add(interval.begin_ns);
        }
        pending_until_ns = std::max(pending_until_ns, interval.end_ns);

        if (phases_.empty() || interval.begin_ns >= std::max(open_until_ns, phases_.back().interval.end_ns)) {
            close();
            while (wait != waits.end() && wait->end_ns <= interval.begin_ns) ++wait;
            phases_.push_back({interval, tasks.kernel[task], 0, process.executions_of(task)});
            open_until_ns = wait != waits.end() ? wait->end_ns : kNever;
            if (tasks.kind[task] == TaskKind::Team || tasks.has(task, task_flag::kSiblingData))
                open_until_ns = interval.end_ns;
        }
        phases_.back().interval.end_ns = std::max(phases_.back().interval.end_ns, interval.end_ns);
    });
    close();
    if (!phases_.empty()) ends.add(pending_until_ns);
    pending_begin_ns_ = begins.finish();
    pending_end_ns_ = ends.finish();
    if (process.cut_phases) phases_ = *process.cut_phases;

    const Phase* phase = nullptr;
    for (const TaskId task : tasks.ids()) {
        if (!tasks.counted(task)) continue;
        const Ns submit_ns = tasks.submit_ns[task];
        if (phase == nullptr || !phase->interval.contains(submit_ns)) phase = next_from(submit_ns);
        if (phase != nullptr) ++phases_[static_cast<std::size_t>(phase - phases_.data())].tasks;
    }
}

}  // namespace taskscope
