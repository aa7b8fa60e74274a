#include "graph/phases.hpp"

namespace taskscope {
namespace {

struct Job {
    Interval interval;
    TaskId task;
};

bool outside_any_team(const TaskTable& tasks, TaskId task) {
    if (!tasks.has(task, task_flag::kSiblingData) && tasks.kind[task] == TaskKind::Explicit) {
        return !tasks.has(task, task_flag::kPart);
    }
    return !tasks.parent[task] || tasks.kind[tasks.parent[task]] == TaskKind::Thread;
}

// What is nested in a team lies inside the team's own interval, and need not be listed.
BigVector<Job> outermost_jobs(const Process& process) {
    const TaskTable& tasks = process.tasks;
    BigVector<Job> jobs;
    jobs.reserve(tasks.size());
    for (const TaskId task : tasks.ids()) {
        const TaskKind kind = tasks.kind[task];
        if ((kind != TaskKind::Explicit && kind != TaskKind::Team) || !outside_any_team(tasks, task)) continue;
        Ns end_ns = process.duration_ns;
        if (kind == TaskKind::Team) {
            const StrandId creator = tasks.creator[task];
            // The creator's next strand is the empty one between the submission and the wait.
            const StrandId waiting =
                creator && process.waits_after(creator).empty() ? process.strands.next[creator] : creator;
            if (waiting && process.strands.next[waiting])
                end_ns = process.strands.begin_ns[process.strands.next[waiting]];
        } else if (tasks.has(task, task_flag::kFinished)) {
            end_ns = process.end_ns(task);
        }
        const bool cut_away = tasks.has(task, task_flag::kOutsideWindow) && end_ns <= tasks.submit_ns[task];
        if (!cut_away) jobs.push_back({{tasks.submit_ns[task], std::max(end_ns, tasks.submit_ns[task])}, task});
    }
    const auto earlier = [](const Job& a, const Job& b) { return a.interval.begin_ns < b.interval.begin_ns; };
    if (!std::is_sorted(jobs.begin(), jobs.end(), earlier)) std::stable_sort(jobs.begin(), jobs.end(), earlier);
    return jobs;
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
    for (const auto& [interval, task] : outermost_jobs(process)) {
        if (pending_.empty() || interval.begin_ns > pending_.back().end_ns) pending_.push_back(interval);
        pending_.back().end_ns = std::max(pending_.back().end_ns, interval.end_ns);

        if (phases_.empty() || interval.begin_ns >= std::max(open_until_ns, phases_.back().interval.end_ns)) {
            close();
            while (wait != waits.end() && wait->end_ns <= interval.begin_ns) ++wait;
            phases_.push_back({interval, tasks.kernel[task]});
            open_until_ns = wait != waits.end() ? wait->end_ns : kNever;
            if (tasks.kind[task] == TaskKind::Team || tasks.has(task, task_flag::kSiblingData))
                open_until_ns = interval.end_ns;
        }
        phases_.back().interval.end_ns = std::max(phases_.back().interval.end_ns, interval.end_ns);
    }
    close();

    const Phase* phase = nullptr;
    for (const TaskId task : tasks.ids()) {
        if (!tasks.counted(task)) continue;
        if (phase == nullptr || !phase->interval.contains(tasks.submit_ns[task]))
            phase = next_from(tasks.submit_ns[task]);
        if (phase != nullptr) ++phases_[static_cast<std::size_t>(phase - phases_.data())].tasks;
    }
}

}  // namespace taskscope
