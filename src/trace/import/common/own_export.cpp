#include "trace/import/common/own_export.hpp"

#include "trace/import/common/words.hpp"

namespace taskscope::import {

void set_task_detail(ProcessDraft& process, TaskId task, std::string_view name, std::int64_t value) {
    if (name == "priority") process.set(task, Attribute::Priority, value);
    if (name == "iteration") process.set(task, Attribute::Iteration, value);
    if (name == "sequence") process.set(task, Attribute::Sequence, value);
    if (name == "flops") process.set(task, Attribute::Flops, value);
    if ((name != "submit_ns" && name != "ready_ns") || value < -kMaxTimeNs || value > kMaxTimeNs) return;
    (name == "submit_ns" ? process.task(task).submit_ns : process.task(task).ready_ns) = value;
    process.see(value);
}

bool is_derived_counter(std::string_view name) {
    return contains(name, "submitted tasks") || contains(name, "globally ready tasks") ||
           contains(name, "locally ready tasks") || contains(name, "locally queued tasks");
}

std::optional<StateKind> state_of_activity(std::string_view name) {
    if (name == "fetching") return StateKind::Fetching;
    if (name == "locking") return StateKind::Locking;
    if (name == "communicating") return StateKind::Communicating;
    if (name == "runtime" || name == "wait") return std::nullopt;
    return name == "assisting" ? StateKind::Assisting : StateKind::Unknown;
}

TaskId NumberedTasks::task(ProcessDraft& process, std::uint64_t number, NameId kernel) {
    TaskRef& known = tasks_[number];
    if (!known.task || known.process != process.index) {
        known = {process.index, process.task_with(number)};
        process.give_body(known.task, kernel);
    }
    return known.task;
}

void NumberedTasks::add_edge(std::uint64_t predecessor, TaskRef successor, bool at_end) {
    edges_.push_back({predecessor, successor, at_end});
}

void NumberedTasks::resolve_edges(Draft& draft) {
    edges_.consume([&](const Pending& edge) {
        if (const auto known = tasks_.find(edge.predecessor); known != tasks_.end())
            return draft.add_edge(known->second, edge.successor, edge.at_end);
        draft.note(AnomalyKind::Repaired, "dependencies on tasks that are not in the trace; dropped",
                   [&] { return fmt::format("task {}", edge.predecessor); });
    });
}

}  // namespace taskscope::import
