#include "simulate/task_pool.hpp"

#include <utility>

namespace taskscope {
namespace {

constexpr std::uint8_t kWaiting = 1;
constexpr std::uint8_t kListed = 2;
constexpr std::uint16_t kFewRanks = 4096;

}  // namespace

TaskPool::TaskPool(const ReplayModel& model, const Costs& costs, const std::vector<std::size_t>& workers_by_kind)
    : model_(model), costs_(costs), tasks_(model.process.tasks), scheduling_(costs.scheduling) {
    const bool recorded = scheduling_ == Scheduling::Recorded;
    stealing_ = recorded && model.runtime.policy != Policy::Fifo;
    const bool newest_first = recorded ? model.runtime.policy == Policy::StealLifo : scheduling_ == Scheduling::Lifo;
    own_end_ = newest_first ? ReadyQueue::End::Newest : ReadyQueue::End::Oldest;
    const bool ranked =
        recorded ? model.runtime.priorities && tasks_.priority.used() : scheduling_ >= Scheduling::SubmissionOrder;
    using enum ReadyQueue::Ranks;
    const ReadyQueue::Ranks ranks = !ranked ? None : recorded && tasks_.priority.takes_at_most(kFewRanks) ? Few : Many;
    if (scheduling_ == Scheduling::CriticalPath)
        remaining_path_ns_ = heaviest_paths_from(model.graph, costs.work_ns, costs.dropped_waits);
    kinds_.resize(workers_by_kind.size());
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        while (kinds_[kind].queues.size() < (stealing_ ? workers_by_kind[kind] : 1))
            kinds_[kind].queues.emplace_back(ranks);
    }
    if (model.has_child_waits || model.runtime.children_only) {
        in_pool_.resize(model.plans.size());
        older_sibling_.resize(model.plans.size());
        newest_child_.resize(tasks_.size());
    }
}

std::int64_t TaskPool::rank_of(StrandId strand) const {
    if (scheduling_ == Scheduling::CriticalPath) return remaining_path_ns_[node_of(strand)];
    if (scheduling_ == Scheduling::SubmissionOrder) return -tasks_.submit_ns[model_.process.strands.task[strand]];
    return model_.priorities.empty() ? 0 : model_.priorities[strand];
}

TaskId TaskPool::creator_task(TaskId task) const {
    const TaskId parent = tasks_.parent[task];
    return parent && tasks_.kind[parent] == TaskKind::Batch ? tasks_.parent[parent] : parent;
}

void TaskPool::add(StrandId strand, const Seat* releaser) {
    const std::size_t kind = model_.kind_of(strand);
    KindPool& pool = kinds_[kind];
    std::size_t queue = 0;
    if (stealing_)
        queue = releaser != nullptr && releaser->kind == kind ? releaser->rank : pool.next_queue++ % pool.queues.size();
    pool.queues[queue].push(strand, rank_of(strand));
    ++pool.waiting;
    if (in_pool_.empty()) return;
    const TaskId parent = creator_task(model_.process.strands.task[strand]);
    if (parent && (in_pool_[strand] & kListed) == 0)
        older_sibling_[strand] = std::exchange(newest_child_[parent], strand);
    in_pool_[strand] = kWaiting | kListed;
}

// Strands leave a queue in no order of memory, and the next one is a few events away.
void TaskPool::prefetch(StrandId strand) const {
    __builtin_prefetch(&model_.plans[strand]);
    costs_.work_ns.prefetch(strand);
    __builtin_prefetch(model_.graph.successors[node_of(strand)].data());
}

StrandId TaskPool::claim(StrandId strand) {
    --kinds_[model_.kind_of(strand)].waiting;
    if (!in_pool_.empty()) in_pool_[strand] &= kListed;
    return strand;
}

template <typename Allowed>
StrandId TaskPool::take_from_queues(const Seat& seat, Allowed allowed) {
    KindPool& pool = kinds_[seat.kind];
    const std::size_t own = stealing_ ? seat.rank : 0;
    for (std::size_t i = 0; i < pool.queues.size() && pool.waiting > 0; ++i) {
        ReadyQueue& queue = pool.queues[i == 0 ? own : (own + i) % pool.queues.size()];
        const ReadyQueue::End end = i == 0 ? own_end_ : ReadyQueue::End::Oldest;
        while (!in_pool_.empty() && queue.size() > 0 && (in_pool_[queue.peek(end)] & kWaiting) == 0) queue.pop(end);
        if (queue.size() == 0 || !allowed(queue.peek(end))) continue;
        const StrandId strand = queue.peek(end);
        queue.pop(end);
        if (queue.size() > 0) prefetch(queue.peek(end));
        return claim(strand);
    }
    return {};
}

StrandId TaskPool::take_any(const Seat& seat) {
    return take_from_queues(seat, [](StrandId /*any*/) { return true; });
}

StrandId TaskPool::take_created_by(TaskId waiter, const Seat& seat) {
    if (!model_.runtime.children_only) {
        const StrandId descendant = take_from_queues(seat, [&](StrandId strand) {
            TaskId task = model_.process.strands.task[strand];
            // Parents are submitted before their children, so the search can stop at the waiter's time.
            while (task && task != waiter && tasks_.submit_ns[task] >= tasks_.submit_ns[waiter])
                task = tasks_.parent[task];
            return task == waiter;
        });
        if (descendant) return descendant;
    }
    for (StrandId& child = newest_child_[waiter]; child;) {
        const StrandId strand = std::exchange(child, older_sibling_[child]);
        in_pool_[strand] &= kWaiting;
        if (in_pool_[strand] != 0) return claim(strand);
    }
    return {};
}

}  // namespace taskscope
