// The tasks that are ready and not yet taken, held as the scheduling policy holds them.
#pragma once

#include <utility>

#include "engine/simulate/ready_queue.hpp"
#include "engine/simulate/replay_model.hpp"

namespace taskscope {

class TaskPool {
public:
    TaskPool(const ReplayModel& model, const Costs& costs, const std::vector<std::size_t>& workers_by_kind);

    // `releaser` is the worker whose strand made it ready, if a worker's did.
    // Returns the task that created it, looking through a taskloop, if any task may wait for its children.
    TaskId add(StrandId strand, const WorkerIndex* releaser);

    // Each returns none if there is nothing that the worker may take.
    StrandId take_any(const WorkerIndex& index);
    StrandId take_created_by(TaskId waiter, const WorkerIndex& index);

    std::size_t size(std::size_t kind) const { return kinds_[kind].waiting; }
    std::size_t local_size(const WorkerIndex& index) const {
        return stealing_ ? kinds_[index.kind].queues[index.rank].size() : 0;
    }

private:
    static constexpr std::uint8_t kWaiting = 1;
    static constexpr std::uint8_t kListed = 2;

    struct KindPool {
        std::vector<ReadyQueue> queues;
        std::size_t waiting = 0;
        std::size_t next_queue = 0;
    };

    using ChildId = Id<struct ChildTag>;
    struct Child {
        StrandId strand;  // none once it has left its list
        TaskId parent;
        ChildId older;
    };

    TaskId creator_task(TaskId task) const;
    ChildId newest_child(TaskId parent) const {
        return ChildId(static_cast<std::size_t>(newest_children_[parent] - 1));
    }
    void set_newest_child(TaskId parent, ChildId child) { newest_children_.set(parent, child ? child.value + 1 : 0); }
    void list_child(StrandId strand, TaskId parent);
    void tidy_children();
    template <typename Allowed>
    StrandId take_from_queues(const WorkerIndex& index, Allowed allowed);
    void prefetch(StrandId strand) const;
    StrandId claim(StrandId strand);
    void drop_claimed(ReadyQueue& queue, ReadyQueue::End end) const {
        while (queue.size() > 0 && (in_pool_[queue.peek(end)] & kWaiting) == 0) queue.pop(end);
    }
    std::int64_t rank_of(StrandId strand) const;

    const ReplayModel& model_;
    const Costs& costs_;
    const TaskTable& tasks_;
    Scheduling scheduling_;
    bool stealing_;
    bool ranked_;
    ReadyQueue::End own_end_;
    Column<NodeId, Ns> remaining_path_ns_;
    std::vector<KindPool> kinds_;

    // Only with child waits. A task is then in a queue and in its parent's list, and leaves the other one lazily.
    Column<StrandId, std::uint8_t> in_pool_;
    PackedColumn<TaskId, std::int64_t, true> newest_children_;  // counting from 1
    Column<ChildId, Child> children_;
    std::size_t tidy_at_ = 0;
};

inline std::int64_t TaskPool::rank_of(StrandId strand) const {
    if (scheduling_ == Scheduling::CriticalPath) return remaining_path_ns_[node_of(strand)];
    if (scheduling_ == Scheduling::SubmissionOrder) return -tasks_.submit_ns[model_.process.strands.task[strand]];
    return model_.priorities.empty() ? 0 : model_.priorities[strand];
}

inline TaskId TaskPool::creator_task(TaskId task) const {
    const TaskId parent = tasks_.parent[task];
    return parent && tasks_.kind[parent] == TaskKind::Batch ? tasks_.parent[parent] : parent;
}

inline TaskId TaskPool::add(StrandId strand, const WorkerIndex* releaser) {
    const std::size_t kind = model_.kind_of(strand);
    KindPool& pool = kinds_[kind];
    std::size_t queue = 0;
    if (stealing_)
        queue = releaser != nullptr && releaser->kind == kind ? releaser->rank : pool.next_queue++ % pool.queues.size();
    pool.queues[queue].push(strand, ranked_ ? rank_of(strand) : 0);
    ++pool.waiting;
    if (in_pool_.empty()) return {};
    const TaskId parent = creator_task(model_.process.strands.task[strand]);
    const bool listed = (std::exchange(in_pool_[strand], kWaiting | kListed) & kListed) != 0;
    if (!parent || listed) return parent;
    if (children_.size() >= tidy_at_) tidy_children();
    list_child(strand, parent);
    return parent;
}

inline void TaskPool::list_child(StrandId strand, TaskId parent) {
    set_newest_child(parent, children_.add({strand, parent, newest_child(parent)}));
}

// Strands leave a queue in no order of memory, and the next one is a few events away.
inline void TaskPool::prefetch(StrandId strand) const {
    __builtin_prefetch(&model_.plans[strand]);
    costs_.work_ns.prefetch(strand);
    __builtin_prefetch(model_.graph.successors[node_of(strand)].data());
}

inline StrandId TaskPool::claim(StrandId strand) {
    --kinds_[model_.kind_of(strand)].waiting;
    if (!in_pool_.empty()) in_pool_[strand] &= kListed;
    return strand;
}

template <typename Allowed>
inline StrandId TaskPool::take_from_queues(const WorkerIndex& index, Allowed allowed) {
    KindPool& pool = kinds_[index.kind];
    const std::size_t own = stealing_ ? index.rank : 0;
    for (std::size_t i = 0; i < pool.queues.size() && pool.waiting > 0; ++i) {
        ReadyQueue& queue = pool.queues[i == 0 ? own : (own + i) % pool.queues.size()];
        const ReadyQueue::End end = i == 0 ? own_end_ : ReadyQueue::End::Oldest;
        if (!in_pool_.empty()) drop_claimed(queue, end);
        if (queue.size() == 0 || !allowed(queue.peek(end))) continue;
        const StrandId strand = queue.peek(end);
        queue.pop(end);
        if (model_.scattered && queue.size() > 0) prefetch(queue.peek(end));
        return claim(strand);
    }
    return {};
}

inline StrandId TaskPool::take_any(const WorkerIndex& index) {
    return take_from_queues(index, [](StrandId /*any*/) { return true; });
}

inline StrandId TaskPool::take_created_by(TaskId waiter, const WorkerIndex& index) {
    if (!model_.runtime.children_only) {
        const StrandId descendant = take_from_queues(index, [&](StrandId strand) {
            TaskId task = model_.process.strands.task[strand];
            // Parents are submitted before their children, so the search can stop at the waiter's time.
            while (task && task != waiter && tasks_.submit_ns[task] >= tasks_.submit_ns[waiter])
                task = tasks_.parent[task];
            return task == waiter;
        });
        if (descendant) return descendant;
    }
    for (ChildId newest = newest_child(waiter); newest;) {
        const StrandId strand = std::exchange(children_[newest].strand, {});
        newest = children_[newest].older;
        set_newest_child(waiter, newest);
        in_pool_[strand] &= kWaiting;
        if (in_pool_[strand] == 0) continue;
        claim(strand);
        if (!stealing_ && !ranked_) drop_claimed(kinds_[index.kind].queues.front(), ReadyQueue::End::Newest);
        return strand;
    }
    return {};
}

}  // namespace taskscope
