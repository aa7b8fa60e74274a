#include "trace/model/dependencies.hpp"

namespace taskscope {
namespace {

Grouped<TaskId, TaskId> by_successor(const BigVector<TaskEdge>& edges, std::size_t task_count) {
    if (edges.empty()) return {};
    return {task_count, [&](auto emit) {
                for (const TaskEdge& edge : edges) emit(edge.successor, edge.predecessor);
            }};
}

class EdgeCounter {
public:
    explicit EdgeCounter(const TaskTable& tasks) : tasks_(tasks), seen_by_(tasks.size()) {}

    std::uint64_t count_predecessors(TaskId task) {
        joins_.clear();
        for (const TaskId predecessor : tasks_.predecessors[task]) {
            if (tasks_.kind[predecessor] == TaskKind::Join) joins_.push_back(predecessor);
        }
        // The tasks after a join usually come in a row, and share the work of expanding it.
        if (!joins_.empty() && joins_ != expanded_joins_) expand_joins();
        std::uint64_t count = joins_.empty() ? 0 : behind_joins_.size();
        for (const auto& list : {tasks_.predecessors[task], tasks_.end_predecessors[task]}) {
            for (const TaskId predecessor : list) {
                if (!tasks_.counted(predecessor) || seen_by_[predecessor] == task) continue;
                seen_by_[predecessor] = task;
                if (joins_.empty() || !std::binary_search(behind_joins_.begin(), behind_joins_.end(), predecessor))
                    ++count;
            }
        }
        return count;
    }

private:
    void expand_joins() {
        expanded_joins_ = joins_;
        behind_joins_.clear();
        for (const TaskId join : joins_) {
            for (const TaskId member : tasks_.predecessors[join]) {
                if (tasks_.counted(member)) behind_joins_.push_back(member);
            }
        }
        std::sort(behind_joins_.begin(), behind_joins_.end());
        behind_joins_.erase(std::unique(behind_joins_.begin(), behind_joins_.end()), behind_joins_.end());
    }

    const TaskTable& tasks_;
    Column<TaskId, TaskId> seen_by_;
    std::vector<TaskId> joins_;
    std::vector<TaskId> expanded_joins_;
    std::vector<TaskId> behind_joins_;
};

}  // namespace

void store_dependencies(DataEdges of_data, std::span<ThreadFacts* const> threads, Process& process) {
    BigVector<TaskEdge>& start_edges = of_data.edges;
    BigVector<TaskEdge> end_edges;
    process.tasks.add(of_data.joins, TaskKind::Join);
    derive_declared_edges(threads, process, start_edges, end_edges);
    connect_callbacks(process, start_edges);
    process.tasks.predecessors = by_successor(start_edges, process.tasks.size());
    process.tasks.end_predecessors = by_successor(end_edges, process.tasks.size());
}

std::uint64_t count_edges(const Process& process) {
    const TaskTable& tasks = process.tasks;
    std::uint64_t count = 0;
    for (const RemoteEdge& edge : process.remote_edges) count += tasks.counted(edge.successor) ? 1 : 0;
    if (tasks.predecessors.value_count() + tasks.end_predecessors.value_count() == 0) return count;
    EdgeCounter counter(tasks);
    for (const TaskId task : tasks.ids()) {
        if (tasks.counted(task)) count += counter.count_predecessors(task);
    }
    return count;
}

}  // namespace taskscope
