#include <map>

#include "trace/model/dependencies.hpp"

namespace taskscope {
namespace {

// A callback that a task waits for is its prologue, and waits for all else that the task does. Where a worker ran it
// between two tasks, the one before is no cause of it.
void place_prologues(Process& process, BigVector<TaskEdge>& edges) {
    TaskTable& tasks = process.tasks;
    std::multimap<TaskId, TaskId> prologues;
    for (const auto& [callback, task] : edges) {
        if (tasks.kind[callback] != TaskKind::Callback) continue;
        prologues.emplace(task, callback);
        const StrandId creator = tasks.creator[callback];
        if (creator && process.strands.next[creator]) continue;
        tasks.creator.plain()[callback] = tasks.creator[task];
        tasks.parent.plain()[callback] = tasks.parent[task];
        tasks.flags[callback] &= static_cast<std::uint8_t>(~task_flag::kUndeferred);
    }
    for (std::size_t i = 0, count = edges.size(); i < count && !prologues.empty(); ++i) {
        const TaskEdge edge = edges[i];
        for (auto [own, last] = prologues.equal_range(edge.successor); own != last; ++own) {
            const TaskId callback = own->second;
            const bool between_tasks = !tasks.has(callback, task_flag::kUndeferred);
            if (between_tasks && edge.predecessor != callback &&
                process.end_ns(edge.predecessor) <= process.begin_ns(callback))
                edges.push_back({edge.predecessor, callback});
        }
    }
}

// A wait for a task lasts until its callback has returned, though the task's successors go ahead.
void extend_waits(Process& process, const BigVector<TaskEdge>& edges) {
    std::map<TaskId, TaskId> callbacks;
    for (const auto& [task, callback] : edges) {
        if (process.tasks.kind[callback] == TaskKind::Callback) callbacks.emplace(task, callback);
    }
    for (std::size_t i = 0, count = process.waits.size(); i < count; ++i) {
        const Wait wait = process.waits[i];
        const auto callback = callbacks.find(wait.target);
        const StrandId after = process.strands.next[wait.before];
        if (callback != callbacks.end() && after && process.end_ns(callback->second) <= process.strands.begin_ns[after])
            process.waits.push_back({wait.before, WaitKind::Tasks, callback->second});
    }
}

}  // namespace

void connect_callbacks(Process& process, BigVector<TaskEdge>& edges) {
    const Column<TaskId, TaskKind>& kinds = process.tasks.kind;
    if (std::find(kinds.begin(), kinds.end(), TaskKind::Callback) == kinds.end()) return;
    extend_waits(process, edges);
    place_prologues(process, edges);
}

}  // namespace taskscope
