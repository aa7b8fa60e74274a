#include "engine/query/check.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace taskscope {
namespace {

// Cores' clocks agree only so well, and many formats round to microseconds.
constexpr Ns kClockErrorNs = 1000;

class ProcessChecker {
public:
    ProcessChecker(const Trace& trace, const Process& process, Anomalies& found)
        : process_(process), tasks_(process.tasks), found_(found) {
        if (trace.processes.size() > 1) prefix_ = fmt::format("process {}, ", &process - trace.processes.data());
    }

    void check() {
        const Health& health = process_.health;
        if (!health.unfinished.empty())
            found_.note(AnomalyKind::Gap, "processes whose trace stops early",
                        [&] { return prefix_ + health.unfinished; });
        if (!health.gap.empty())
            found_.note(AnomalyKind::Gap, "processes with missing records", [&] { return prefix_ + health.gap; });
        for (const Anomaly& anomaly : health.anomalies.all())
            found_.note(
                anomaly.kind, anomaly.what, [&] { return prefix_ + anomaly.place; }, anomaly.count);
        for (const TaskId task : tasks_.ids()) {
            if (tasks_.kind[task] != TaskKind::Explicit || tasks_.has(task, task_flag::kOutsideWindow)) continue;
            if (!tasks_.has(task, task_flag::kFinished)) {
                found_.note(AnomalyKind::NeverEnded,
                            tasks_.first_strand[task] ? "tasks that start and never end; not counted"
                                                      : "tasks that are submitted and never start; not counted",
                            [&] { return prefix_ + describe(task); });
            }
            if (tasks_.first_strand[task]) check_edges_to(task);
        }
    }

private:
    std::string describe(TaskId task) const {
        const Ns time_ns = tasks_.first_strand[task] ? process_.begin_ns(task) : tasks_.submit_ns[task];
        return fmt::format("{} at {}", process_.kernel_of(task).name, format_instant(time_ns));
    }

    Ns end_of_body_ns(TaskId task) const { return tasks_.last_strand[task] ? process_.end_ns(task) : kUnobserved; }

    // Of the tasks that a join stands for, the one that ended last.
    TaskId last_behind(TaskId join) {
        TaskId& last = last_behind_joins_[join.value];
        if (last) return last;
        last = join;
        for (const TaskId member : tasks_.predecessors[join]) {
            if (end_of_body_ns(member) > end_of_body_ns(last)) last = member;
        }
        return last;
    }

    void check_edges_to(TaskId task) {
        const Ns begin_ns = process_.begin_ns(task);
        for (TaskId predecessor : tasks_.predecessors[task]) {
            if (tasks_.kind[predecessor] == TaskKind::Join) predecessor = last_behind(predecessor);
            if (end_of_body_ns(predecessor) <= begin_ns + kClockErrorNs) continue;
            found_.note(AnomalyKind::BackwardEdge, "edges to a task that starts before its predecessor ends", [&] {
                return fmt::format("{}{}, {} before the end of {}", prefix_, describe(task),
                                   format_duration(process_.end_ns(predecessor) - begin_ns), describe(predecessor));
            });
        }
    }

    const Process& process_;
    const TaskTable& tasks_;
    Anomalies& found_;
    std::string prefix_;
    tsl::robin_map<std::uint64_t, TaskId, MixedHash> last_behind_joins_;
};

void check_messages(const Trace& trace, Anomalies& found) {
    for (const Message& message : trace.messages) {
        const Process& sender = trace.processes[message.from.process];
        const Process& receiver = trace.processes[message.to.process];
        const BigVector<MessageEnd>& receives = receiver.communication.receives;
        if (message.to.row.value >= receives.size() || sender.clock_domain != receiver.clock_domain) continue;
        const Ns received_ns = receives[message.to.row.value].completed_ns;
        const Ns early_ns = sender.origin_ns + message.from.time_ns - receiver.origin_ns - received_ns;
        if (received_ns == kUnobserved || early_ns <= kClockErrorNs) continue;
        found.note(AnomalyKind::BackwardEdge, "messages that are received before they are sent", [&] {
            return fmt::format("process {} at {}, {} before process {} sends", message.to.process,
                               format_instant(received_ns), format_duration(early_ns), message.from.process);
        });
    }
}

std::vector<std::pair<std::string, std::string>> list_unobserved(const Trace& trace) {
    constexpr std::pair<std::string_view, std::string Unobserved::*> kParts[] = {
        {"times", &Unobserved::times},
        {"edges", &Unobserved::edges},
        {"dependencies", &Unobserved::dependencies},
        {"submissions", &Unobserved::submissions},
        {"submitters", &Unobserved::submitters},
        {"transfers", &Unobserved::transfers}};
    std::vector<std::pair<std::string, std::string>> list;
    for (const auto& part : kParts) {
        const auto lacking = std::find_if(trace.processes.begin(), trace.processes.end(),
                                          [&](const Process& p) { return !(p.unobserved.*part.second).empty(); });
        if (lacking != trace.processes.end()) list.emplace_back(part.first, lacking->unobserved.*part.second);
    }
    return list;
}

}  // namespace

std::uint64_t Check::oddity_count() const {
    std::uint64_t count = 0;
    for (const Anomaly& anomaly : anomalies) count += is_oddity(anomaly.kind) ? anomaly.count : 0;
    return count;
}

std::uint64_t Check::unread_count() const {
    std::uint64_t count = 0;
    for (const Anomaly& anomaly : anomalies) count += anomaly.kind == AnomalyKind::Unread ? anomaly.count : 0;
    return count;
}

std::string Check::warning_of_unread() const {
    std::vector<std::string> kinds;
    for (const Anomaly& anomaly : anomalies) {
        if (anomaly.kind == AnomalyKind::Unread)
            kinds.push_back(fmt::format("{} ({})", anomaly.what, format_count(anomaly.count)));
    }
    return kinds.empty() ? "" : fmt::format("not understood, and in no answer: {}", fmt::join(kinds, ", "));
}

std::string Check::count_in_words() const {
    return fmt::format("{} {}", format_count(oddity_count()), oddity_count() == 1 ? "oddity" : "oddities");
}

std::string Check::warning() const {
    if (oddity_count() == 0) return {};
    const Anomaly& gravest = anomalies.front();
    return fmt::format("the trace has {}{} {}; see `taskscope check`", count_in_words(),
                       gravest.count == oddity_count() ? ":" : ", among them",
                       gravest.what.substr(0, gravest.what.find(';')));
}

Check check_trace(const Trace& trace) {
    Anomalies found = trace.source.anomalies;
    for (const std::string& failure : trace.unreadable_files)
        found.note(AnomalyKind::Gap, "files that cannot be read", [&] { return failure; });
    for (const Process& process : trace.processes) ProcessChecker(trace, process, found).check();
    check_messages(trace, found);
    Check check{trace, found.all(), list_unobserved(trace)};
    std::stable_sort(check.anomalies.begin(), check.anomalies.end(),
                     [](const Anomaly& a, const Anomaly& b) { return a.kind < b.kind; });
    return check;
}

std::string_view name_of(AnomalyKind kind) {
    constexpr std::string_view kNames[] = {"gap",         "end_before_begin", "overlap",       "never_ended",
                                           "never_begun", "backward_edge",    "backward_step", "repaired",
                                           "ignored",     "ignored"};
    return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace taskscope
