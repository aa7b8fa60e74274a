#include <tsl/robin_map.h>
#include <array>
#include <utility>

#include "base/hash.hpp"
#include "trace/model/dependencies.hpp"

namespace taskscope {
namespace {

using BlockId = Id<struct BlockTag>;
using ReductionId = Id<struct ReductionTag>;

// A group holds its newest member itself, since most have no other. The rest lie in a list of blocks, newest first.
struct Group {
    TaskId newest;
    std::uint32_t older = 0;
    BlockId block;
};

struct Block {
    static constexpr std::uint32_t kSize = 7;

    std::array<TaskId, kSize> members;
    BlockId next;
};

struct History {
    bool used = false;
    AccessMode mode = AccessMode::Write;
    TaskId scope;
    Group current;
    Group previous;
    TaskId current_join;
    TaskId previous_join;
    ReductionId follows_reduction;
};

// The runtime submits the tasks that combine a reduction only after it has seen the accesses that need the result.
struct Reduction {
    Group contributors;
    std::vector<TaskId> consumers;
    std::vector<TaskId> combiners;
};

class DataEdgeDeriver {
public:
    DataEdgeDeriver(const Process& process, bool writes_everything, DataEdges& result)
        : process_(process),
          tasks_(process.tasks),
          edges_(result.edges),
          joins_(result.joins),
          histories_(process.data.size() + 1),
          last_visit_(process.data.size(), 0) {
        if (writes_everything) everything_ = DataId(process.data.size());
        edges_.reserve(2 * tasks_.accesses.value_count());
    }

    void add_task(TaskId task) {
        const TaskId scope = tasks_.has(task, task_flag::kSiblingData) ? tasks_.parent[task] : TaskId();
        if (tasks_.has(task, task_flag::kWritesEverything))
            return add_access(task, everything_, AccessMode::Write, history_of(scope, everything_));
        bool ordered = false;
        for (const Access access : merged(tasks_.accesses[task])) {
            if (access.mode() == AccessMode::Unordered) continue;
            ordered = true;
            add_access(task, access.data(), access.mode(), history_of(scope, access.data()));
        }
        if (ordered && everything_) add_access(task, everything_, AccessMode::Read, history_of(scope, everything_));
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
    // A task that names the same data in two ways needs it to itself.
    std::span<const Access> merged(std::span<const Access> declared) {
        bool repeats = false;
        ++visit_;
        for (const Access access : declared) repeats |= std::exchange(last_visit_[access.data()], visit_) == visit_;
        if (!repeats) return declared;
        merged_.assign(declared.begin(), declared.end());
        std::erase_if(merged_, [](Access access) { return access.mode() == AccessMode::Unordered; });
        std::sort(merged_.begin(), merged_.end());
        std::size_t kept = 0;
        for (const Access access : merged_) {
            if (kept == 0 || merged_[kept - 1].data() != access.data()) {
                merged_[kept++] = access;
            } else if (merged_[kept - 1] != access) {
                merged_[kept - 1] = Access(access.data(), AccessMode::Write);
            }
        }
        return std::span(merged_).first(kept);
    }

    // Two data in a row often lead to the same predecessor. Other repeats are harmless, and not worth a search.
    void add_edge(TaskId predecessor, TaskId task) {
        if (edges_.empty() || edges_.back().successor != task || edges_.back().predecessor != predecessor)
            edges_.push_back({predecessor, task});
    }

    History& history_of(TaskId scope, DataId data) {
        History& latest = histories_[data];
        if (latest.used && latest.scope == scope) return latest;
        const auto key_of = [&](TaskId of_scope) { return std::uint64_t{of_scope.value} << 32 | data.value; };
        if (!latest.used) return latest = {.used = true, .scope = scope};
        other_scopes_[key_of(latest.scope)] = latest;
        const auto earlier = other_scopes_.find(key_of(scope));
        return latest = earlier != other_scopes_.end() ? earlier->second : History{.used = true, .scope = scope};
    }

    void add_access(TaskId task, DataId data, AccessMode mode, History& history) {
        if (mode == AccessMode::Combine) return add_combiner(task, data);
        const bool joins_current = history.current.newest && mode == history.mode && mode != AccessMode::Write;
        const bool probe = tasks_.kind[task] == TaskKind::Probe;
        if (joins_current && history.previous.older > 0) {
            if (!history.previous_join) history.previous_join = join_of(history.previous);
            add_edge(history.previous_join, task);
        } else if (!joins_current && history.current.older > 0 && (probe || history.current_join)) {
            // A probe leaves the group as it is, so the next access depends on the same members.
            if (!history.current_join) history.current_join = join_of(history.current);
            add_edge(history.current_join, task);
        } else {
            for_each_member(joins_current ? history.previous : history.current,
                            [&](TaskId member) { add_edge(member, task); });
        }
        if (probe) return;

        if (!joins_current) {
            const bool after_reduction = history.current.newest && history.mode == AccessMode::Reduce;
            history.follows_reduction = after_reduction ? reductions_of_[data.value].back() : ReductionId();
            history.previous = std::exchange(history.current, {});
            history.previous_join = history.current_join;
            history.mode = mode;
            if (mode == AccessMode::Reduce) reductions_of_[data.value].push_back(reductions_.add({}));
        }
        history.current_join = {};
        add_member(history.current, task);
        if (mode == AccessMode::Reduce) reductions_[reductions_of_[data.value].back()].contributors = history.current;
        if (history.follows_reduction) reductions_[history.follows_reduction].consumers.push_back(task);
    }

    // It belongs to the latest reduction that had run by the time that it was submitted.
    void add_combiner(TaskId task, DataId data) {
        const std::vector<ReductionId>& candidates = reductions_of_[data.value];
        const auto later = std::partition_point(candidates.begin(), candidates.end(), [&](ReductionId id) {
            const Ns ended_ns = process_.end_ns(reductions_[id].contributors.newest);
            return ended_ns != kUnobserved && ended_ns <= tasks_.submit_ns[task];
        });
        if (later != candidates.begin()) reductions_[*(later - 1)].combiners.push_back(task);
    }

    void add_member(Group& group, TaskId task) {
        const TaskId displaced = std::exchange(group.newest, task);
        if (!displaced) return;
        if (group.older % Block::kSize == 0) group.block = blocks_.add({.next = group.block});
        blocks_[group.block].members[group.older++ % Block::kSize] = displaced;
    }

    template <typename Visit>
    void for_each_member(Group group, Visit visit) const {
        if (group.newest) visit(group.newest);
        while (group.older-- > 0) {
            visit(blocks_[group.block].members[group.older % Block::kSize]);
            if (group.older % Block::kSize == 0) group.block = blocks_[group.block].next;
        }
    }

    TaskId join_of(const Group& members) {
        const TaskId join(tasks_.size() + joins_++);
        for_each_member(members, [&](TaskId member) { edges_.push_back({member, join}); });
        return join;
    }

    const Process& process_;
    const TaskTable& tasks_;
    BigVector<TaskEdge>& edges_;
    std::size_t& joins_;
    DataId everything_;  // if some task writes all data: a datum that it writes, and that every other task reads
    Column<DataId, History> histories_;  // of the scope that used each datum last
    tsl::robin_map<std::uint64_t, History, MixedHash> other_scopes_;
    Column<BlockId, Block> blocks_;
    Column<ReductionId, Reduction> reductions_;
    tsl::robin_map<std::uint64_t, std::vector<ReductionId>, MixedHash> reductions_of_;
    std::vector<Access> merged_;
    Column<DataId, std::uint32_t> last_visit_;
    std::uint32_t visit_ = 0;
};

}  // namespace

DataEdges derive_data_edges(const Process& process) {
    const TaskTable& tasks = process.tasks;
    const bool writes_everything = std::any_of(tasks.flags.begin(), tasks.flags.end(), [](std::uint8_t flags) {
        return (flags & task_flag::kWritesEverything) != 0;
    });
    if (tasks.accesses.value_count() == 0 && !writes_everything) return {};
    BigVector<TaskId> order;
    order.reserve(tasks.size());
    for (const TaskId task : tasks.ids()) {
        if (!tasks.accesses[task].empty() || tasks.has(task, task_flag::kWritesEverything)) order.push_back(task);
    }
    const auto earlier = [&](TaskId a, TaskId b) { return tasks.submit_ns[a] < tasks.submit_ns[b]; };
    if (!std::is_sorted(order.begin(), order.end(), earlier)) std::stable_sort(order.begin(), order.end(), earlier);

    DataEdges result;
    DataEdgeDeriver deriver(process, writes_everything, result);
    for (const TaskId task : order) deriver.add_task(task);
    deriver.connect_combiners();
    return result;
}

}  // namespace taskscope
