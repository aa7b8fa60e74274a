// The tasks that are ready and not yet taken, held as the scheduling policy holds them.
#pragma once

#include "simulate/ready_queue.hpp"
#include "simulate/replay_model.hpp"

namespace taskscope {

class TaskPool {
public:
    TaskPool(const ReplayModel& model, const Costs& costs, const std::vector<std::size_t>& workers_by_kind);

    // `releaser` is the worker whose strand made it ready, if a worker's did.
    void add(StrandId strand, const Seat* releaser);

    // Each returns none if there is nothing that the worker may take.
    StrandId take_any(const Seat& seat);
    StrandId take_created_by(TaskId waiter, const Seat& seat);

    // Its parent, looking through a taskloop.
    TaskId creator_task(TaskId task) const;

    std::size_t size(std::size_t kind) const { return kinds_[kind].waiting; }
    std::size_t local_size(const Seat& seat) const {
        return stealing_ ? kinds_[seat.kind].queues[seat.rank].size() : 0;
    }

private:
    struct KindPool {
        std::vector<ReadyQueue> queues;
        std::size_t waiting = 0;
        std::size_t next_queue = 0;
    };

    template <typename Allowed>
    StrandId take_from_queues(const Seat& seat, Allowed allowed);
    void prefetch(StrandId strand) const;
    StrandId claim(StrandId strand);
    std::int64_t rank_of(StrandId strand) const;

    const ReplayModel& model_;
    const Costs& costs_;
    const TaskTable& tasks_;
    Scheduling scheduling_;
    bool stealing_;
    ReadyQueue::End own_end_;
    Column<NodeId, Ns> remaining_path_ns_;
    std::vector<KindPool> kinds_;

    // Only with child waits. A task is then in a queue and in its parent's list, and leaves the other one lazily.
    Column<StrandId, std::uint8_t> in_pool_;
    Column<TaskId, StrandId> newest_child_;
    Column<StrandId, StrandId> older_sibling_;
};

}  // namespace taskscope
