#include <tsl/robin_map.h>
#include <utility>

#include "base/hash.hpp"
#include "model/dependencies.hpp"

namespace taskscope {
namespace {

using LinkId = Id<struct LinkTag>;
using ReductionId = Id<struct ReductionTag>;

// The members of a group, newest first.
struct Link {
    TaskId task;
    LinkId older;
};

struct History {
    bool used = false;
    AccessMode mode = AccessMode::Write;
    TaskId scope;
    LinkId current;
    LinkId previous;
    TaskId previous_join;
    ReductionId follows_reduction;
};

// The runtime submits the tasks that combine a reduction only after it has seen the accesses that need the result.
struct Reduction {
    LinkId contributors;
    std::vector<TaskId> consumers;
    std::vector<TaskId> combiners;
};

class DataEdgeDeriver {
public:
    DataEdgeDeriver(Process& process, BigVector<TaskEdge>& edges)
        : process_(process), tasks_(process.tasks), edges_(edges), histories_(process.data.size()) {
        links_.reserve(tasks_.accesses.value_count());
        edges_.reserve(2 * tasks_.accesses.value_count());
    }

    void add_task(TaskId task) {
        // A task that names the same data in two ways needs it to itself.
        const std::span<const Access> declared = tasks_.accesses[task];
        sorted_.assign(declared.begin(), declared.end());
        std::erase_if(sorted_, [](Access access) { return access.mode() == AccessMode::Unordered; });
        std::sort(sorted_.begin(), sorted_.end());
        const TaskId scope = tasks_.has(task, task_flag::kSiblingData) ? tasks_.parent[task] : TaskId();
        for (std::size_t i = 0; i < sorted_.size(); ++i) {
            const DataId data = sorted_[i].data();
            AccessMode mode = sorted_[i].mode();
            for (; i + 1 < sorted_.size() && sorted_[i + 1].data() == data; ++i) {
                if (sorted_[i + 1].mode() != mode) mode = AccessMode::Write;
            }
            add_access(task, data, mode, history_of(scope, data));
        }
        std::sort(found_.begin(), found_.end());
        found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
        for (const TaskId predecessor : found_) edges_.push_back({predecessor, task});
        found_.clear();
    }

    void connect_combiners() {
        for (const Reduction& reduction : reductions_) {
            if (reduction.combiners.empty()) continue;
            const TaskId contributed = join_of(reduction.contributors);
            TaskId last = reduction.combiners.front();
            for (const TaskId combiner : reduction.combiners) {
                edges_.push_back({contributed, combiner});
                if (process_.end_ns(combiner) > process_.end_ns(last)) last = combiner;
            }
            for (const TaskId consumer : reduction.consumers) {
                if (process_.begin_ns(consumer) >= process_.end_ns(last)) edges_.push_back({last, consumer});
            }
        }
    }

private:
    History& history_of(TaskId scope, DataId data) {
        History& first = histories_[data];
        if (!first.used) first = {.used = true, .scope = scope};
        return first.scope == scope ? first : other_scopes_[std::uint64_t{scope.value} << 32 | data.value];
    }

    void add_access(TaskId task, DataId data, AccessMode mode, History& history) {
        if (mode == AccessMode::Combine) return add_combiner(task, data);
        const bool joins_current = history.current && mode == history.mode && mode != AccessMode::Write;
        if (joins_current && history.previous && links_[history.previous].older) {
            if (!history.previous_join) history.previous_join = join_of(history.previous);
            found_.push_back(history.previous_join);
        } else {
            for (LinkId link = joins_current ? history.previous : history.current; link; link = links_[link].older) {
                found_.push_back(links_[link].task);
            }
        }
        if (tasks_.kind[task] == TaskKind::Probe) return;

        if (!joins_current) {
            const bool after_reduction = history.current && history.mode == AccessMode::Reduce;
            history.follows_reduction = after_reduction ? reductions_of_[data.value].back() : ReductionId();
            history.previous = std::exchange(history.current, {});
            history.previous_join = {};
            history.mode = mode;
            if (mode == AccessMode::Reduce) reductions_of_[data.value].push_back(reductions_.add({}));
        }
        history.current = links_.add({task, history.current});
        if (mode == AccessMode::Reduce) reductions_[reductions_of_[data.value].back()].contributors = history.current;
        if (history.follows_reduction) reductions_[history.follows_reduction].consumers.push_back(task);
    }

    // It belongs to the latest reduction that had run by the time that it was submitted.
    void add_combiner(TaskId task, DataId data) {
        const std::vector<ReductionId>& candidates = reductions_of_[data.value];
        const auto later = std::partition_point(candidates.begin(), candidates.end(), [&](ReductionId id) {
            const Ns ended_ns = process_.end_ns(links_[reductions_[id].contributors].task);
            return ended_ns != kUnobserved && ended_ns <= tasks_.submit_ns[task];
        });
        if (later != candidates.begin()) reductions_[*(later - 1)].combiners.push_back(task);
    }

    TaskId join_of(LinkId members) {
        const TaskId join = tasks_.add(1, TaskKind::Join);
        for (LinkId link = members; link; link = links_[link].older) edges_.push_back({links_[link].task, join});
        return join;
    }

    Process& process_;
    TaskTable& tasks_;
    BigVector<TaskEdge>& edges_;
    Column<DataId, History> histories_;  // of the first scope that used each datum
    tsl::robin_map<std::uint64_t, History, MixedHash> other_scopes_;
    Column<LinkId, Link> links_;
    Column<ReductionId, Reduction> reductions_;
    tsl::robin_map<std::uint64_t, std::vector<ReductionId>, MixedHash> reductions_of_;
    std::vector<Access> sorted_;
    std::vector<TaskId> found_;
};

}  // namespace

void derive_data_edges(Process& process, BigVector<TaskEdge>& edges) {
    const TaskTable& tasks = process.tasks;
    if (tasks.accesses.value_count() == 0) return;
    BigVector<TaskId> order;
    order.reserve(tasks.size());
    for (const TaskId task : tasks.ids()) {
        if (!tasks.accesses[task].empty()) order.push_back(task);
    }
    const auto earlier = [&](TaskId a, TaskId b) { return tasks.submit_ns[a] < tasks.submit_ns[b]; };
    if (!std::is_sorted(order.begin(), order.end(), earlier)) std::stable_sort(order.begin(), order.end(), earlier);

    DataEdgeDeriver deriver(process, edges);
    for (const TaskId task : order) deriver.add_task(task);
    deriver.connect_combiners();
}

}  // namespace taskscope
