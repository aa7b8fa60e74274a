#include "engine/analysis/observed_path.hpp"

#include "engine/analysis/worker_activity.hpp"
#include "trace/model/plain_threads.hpp"

namespace taskscope {

namespace {

std::size_t hash_of(std::string_view name) { return std::hash<std::string_view>()(name); }

void sort_and_sum(std::vector<std::pair<std::size_t, Ns>>& times) {
    std::sort(times.begin(), times.end());
    std::size_t kept = 0;
    for (const auto& entry : times) {
        if (kept > 0 && times[kept - 1].first == entry.first) {
            times[kept - 1].second += entry.second;
        } else {
            times[kept++] = entry;
        }
    }
    times.resize(kept);
}

}  // namespace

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

Holdup holdup_of(const Process& process, const StrandGraph& graph, StrandId strand) {
    const Thread& thread = process.threads[process.thread_of(strand)];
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
    if (const LockWait* wait = process.locks.wait_before(strand); wait != nullptr && wait->holder) {
        holdup.reason = Holdup::Reason::Dependency;
        holdup.strand = wait->holder;
        holdup.latency_ns = scaled(holdup.latency_ns, wait->after_release);
    }
    const auto explain = [&](Ns& part_ns, StateKind state) {
        if (holdup.latency_ns <= 0 || thread.states.empty()) return;
        holdup.latency_ns -= part_ns = std::min(holdup.latency_ns, state_before_ns(process, thread, strand, state));
    };
    if (process.communication.observed) {
        explain(holdup.communication_ns, StateKind::Communicating);
        explain(holdup.serial_ns, StateKind::Joining);
    }
    explain(holdup.transfer_ns, StateKind::Fetching);
    if (first && task == thread.own_task) holdup.serial_ns += std::exchange(holdup.latency_ns, 0);
    return holdup;
}

PathTimes& PathTimes::operator+=(const PathTimes& other) {
    for (const auto part :
         {&PathTimes::tasks_ns, &PathTimes::program_ns, &PathTimes::submission_ns, &PathTimes::serial_ns,
          &PathTimes::runtime_ns, &PathTimes::latency_ns, &PathTimes::transfer_ns, &PathTimes::communication_ns})
        this->*part += other.*part;
    resource_steps += other.resource_steps;
    return *this;
}

Step step_of(const Process& process, const Phases& phases, const StrandGraph& graph, StrandId strand) {
    const Interval own = process.strands.interval(strand);
    const TaskId task = process.strands.task[strand];
    const Holdup holdup = holdup_of(process, graph, strand);
    Step step{.interval = {own.begin_ns + process.origin_ns, own.end_ns + process.origin_ns},
              .transfer_ns = holdup.transfer_ns,
              .communication_ns = holdup.communication_ns,
              .serial_ns = holdup.serial_ns,
              .latency_ns = holdup.latency_ns,
              .previous = holdup.strand,
              .kernel = process.tasks.kernel[task],
              .busy_worker = holdup.reason == Holdup::Reason::BusyWorker,
              .kernel_communicates = process.devices.operation_of(task) != nullptr};
    if (process.tasks.kind[task] == TaskKind::Helper) step.kind = Step::Kind::Runtime;
    if (process.tasks.kind[task] == TaskKind::Thread) {
        step.kind = process.communication.rank_is_worker || threads_are_workers(process) ? Step::Kind::Program
                                                                                         : Step::Kind::OwnCode;
        // It waited for something outside the process.
        if (threads_are_workers(process) && holdup.reason == Holdup::Reason::OwnTask)
            step.serial_ns += holdup.ready_ns - holdup.free_ns;
        step.in_phases_ns = phases.inside_ns(own);
    }
    return step;
}

Ns PathWalker::back_to(Position& at, Ns time_ns, Ns& account) const {
    const Ns length_ns = at.now_ns - std::clamp(time_ns, begin_ns_, at.now_ns);
    account += length_ns;
    at.now_ns -= length_ns;
    return length_ns;
}

void PathWalker::pass_through(Position& at, const Step& step, Column<LabelId, Ns>& kernel_ns) {
    using enum Position::Gap;
    back_to(at, step.interval.end_ns,
            at.gap == Serial    ? path_.serial_ns
            : at.gap == Runtime ? path_.runtime_ns
                                : path_.communication_ns);
    const Ns begin_ns = step.interval.begin_ns;
    switch (step.kind) {
        case Step::Kind::Kernel:
            if (step.kernel.value >= kernel_ns.size()) kernel_ns.resize(step.kernel.value + std::size_t{1});
            kernel_ns[step.kernel] += back_to(at, begin_ns, path_.tasks_ns);
            break;
        case Step::Kind::Program: back_to(at, begin_ns, path_.program_ns); break;
        case Step::Kind::Runtime: back_to(at, begin_ns, path_.runtime_ns); break;
        case Step::Kind::Communication: back_to(at, begin_ns, path_.communication_ns); break;
        case Step::Kind::OwnCode:
            back_to(at, std::max(begin_ns, at.now_ns - step.in_phases_ns), path_.submission_ns);
            back_to(at, begin_ns, path_.serial_ns);
    }
}

// A jump always goes back in time, so the walk cannot circle between processes.
void PathWalker::leave(Position& at, const Step& step, Steps& steps) {
    const Jump jump = steps.jump_at(at.strand);
    const Ns jump_ns = std::min(jump.time_ns, at.now_ns - 1);
    if (jump.strand && (!step.previous || jump_ns > steps.end_ns(step.previous))) {
        const bool serial = !jump.by_edge && (!step.previous || step.serial_ns > step.communication_ns);
        if (jump.by_edge) back_to(at, jump_ns, path_.latency_ns);
        back_to(at, jump_ns, serial ? path_.serial_ns : path_.communication_ns);
        if ((step.previous || jump.by_edge) && jump.process != at.process) ++path_.rank_changes;
        at = {jump.process, jump.strand, at.now_ns, at.steps_left,
              serial ? Position::Gap::Serial : Position::Gap::Communication};
        return;
    }
    back_to(at, at.now_ns - step.transfer_ns, path_.transfer_ns);
    back_to(at, at.now_ns - step.communication_ns, path_.communication_ns);
    back_to(at, at.now_ns - step.serial_ns, path_.serial_ns);
    back_to(at, at.now_ns - step.latency_ns, path_.latency_ns);
    if (step.busy_worker) ++path_.resource_steps;
    at.strand = step.previous;
    at.gap = step.kind == Step::Kind::Communication ? Position::Gap::Communication : Position::Gap::Runtime;
}

void PathWalker::walk(Position& at, Steps& steps) {
    const std::uint32_t process = at.process;
    const Ns entered_ns = at.now_ns;
    Column<LabelId, Ns>& kernel_ns = kernel_ns_[process];
    while (at.strand && at.process == process) {
        if (at.strand.value >= steps.size() || at.steps_left-- == 0 || at.now_ns <= begin_ns_) {
            at.strand = {};
            break;
        }
        if (keep_stops_) path_.stops.push_back({process, at.strand});
        const Step step = steps.at(at.strand);
        pass_through(at, step, kernel_ns);
        const Ns communicated_ns = path_.communication_ns;
        leave(at, step, steps);
        if (step.kernel_communicates) kernel_ns[step.kernel] += path_.communication_ns - communicated_ns;
    }
    if (!at.strand) back_to(at, begin_ns_, path_.serial_ns);
    path_.by_process_ns[process] += entered_ns - at.now_ns;
    path_.length_ns += entered_ns - at.now_ns;
}

ObservedPath PathWalker::finish(const std::function<std::string(std::uint32_t, LabelId)>& name_of_kernel) && {
    for (const auto& [process, times] : kernel_ns_) {
        for (const LabelId label : times.ids()) {
            if (times[label] > 0)
                path_.by_kernel_ns.emplace_back(hash_of(name_of_kernel(process, label)), times[label]);
        }
    }
    sort_and_sum(path_.by_kernel_ns);
    std::reverse(path_.stops.begin(), path_.stops.end());
    return std::move(path_);
}

Ns ObservedPath::kernel_ns(std::string_view name) const {
    const auto found = std::ranges::lower_bound(by_kernel_ns, std::pair(hash_of(name), Ns{0}));
    return found != by_kernel_ns.end() && found->first == hash_of(name) ? found->second : 0;
}

void ObservedPath::merge(const ObservedPath& other) {
    *this += other;
    length_ns += other.length_ns;
    rank_changes += other.rank_changes;
    by_kernel_ns.insert(by_kernel_ns.end(), other.by_kernel_ns.begin(), other.by_kernel_ns.end());
    sort_and_sum(by_kernel_ns);
    for (const auto& [process, time_ns] : other.by_process_ns) by_process_ns[process] += time_ns;
}

}  // namespace taskscope
