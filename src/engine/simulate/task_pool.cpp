#include "engine/simulate/task_pool.hpp"

#include <utility>

namespace taskscope {
namespace {

constexpr std::uint16_t kFewRanks = 4096;
constexpr std::size_t kFewChildren = 1024;

}  // namespace

TaskPool::TaskPool(const ReplayModel& model, const Costs& costs, const std::vector<std::size_t>& workers_by_kind)
    : model_(model), costs_(costs), tasks_(model.process.tasks), scheduling_(costs.scheduling) {
    const bool recorded = scheduling_ == Scheduling::Recorded;
    stealing_ = recorded && model.runtime.policy != Policy::Fifo;
    const bool newest_first = recorded ? model.runtime.policy == Policy::StealLifo : scheduling_ == Scheduling::Lifo;
    own_end_ = newest_first ? ReadyQueue::End::Newest : ReadyQueue::End::Oldest;
    ranked_ =
        recorded ? model.runtime.priorities && tasks_.priority.used() : scheduling_ >= Scheduling::SubmissionOrder;
    using enum ReadyQueue::Ranks;
    const ReadyQueue::Ranks ranks = !ranked_ ? None : recorded && tasks_.priority.takes_at_most(kFewRanks) ? Few : Many;
    if (scheduling_ == Scheduling::CriticalPath)
        remaining_path_ns_ = heaviest_paths_from(model.graph, costs.work_ns, costs.dropped_waits);
    kinds_.resize(workers_by_kind.size());
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
        while (kinds_[kind].queues.size() < (stealing_ ? workers_by_kind[kind] : 1))
            kinds_[kind].queues.emplace_back(ranks);
    }
    if (model.has_child_waits || model.runtime.children_only) {
        in_pool_.resize(model.plans.size());
        newest_children_ = {tasks_.size(), [](TaskId /*task*/) { return std::int64_t{0}; }};
    }
}

// Keeps only those that still wait, so that the lists take room for the tasks in the pool and not for all.
void TaskPool::tidy_children() {
    const Column<ChildId, Child> before = std::exchange(children_, {});
    for (const Child& child : before) set_newest_child(child.parent, {});
    for (const Child& child : before) {
        if (!child.strand) continue;
        if ((in_pool_[child.strand] & kWaiting) != 0) {
            list_child(child.strand, child.parent);
        } else {
            in_pool_[child.strand] = 0;
        }
    }
    tidy_at_ = 2 * children_.size() + kFewChildren;
    children_.reserve(tidy_at_);
}

}  // namespace taskscope
