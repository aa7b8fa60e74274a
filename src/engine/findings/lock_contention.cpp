#include <map>
#include <numeric>

#include "base/text.hpp"
#include "engine/analysis/lock_profile.hpp"
#include "engine/findings/rule.hpp"

namespace taskscope {
namespace {

constexpr double kMinLockShare = 0.03;

template <typename Visit>
void for_each_strand_of(const Process& process, TaskId task, Visit visit) {
    for (StrandId strand = process.tasks.first_strand[task]; strand; strand = process.strands.next[strand])
        visit(strand);
}

// Under a dynamic schedule, the thread that keeps the lock also takes the iterations. Without the lock, all would
// share.
void even_out_teams_that_waited(const Process& process, Costs& costs) {
    const TaskTable& tasks = process.tasks;
    std::map<TaskId, std::vector<TaskId>> teams;
    for (const LockWait& wait : process.locks.waits) {
        const TaskId task = process.strands.task[wait.after];
        if (tasks.kind[task] == TaskKind::Member) teams[tasks.parent[task]];
    }
    for (const TaskId task : teams.empty() ? IdRange<TaskId>() : tasks.ids()) {
        const auto team = tasks.kind[task] == TaskKind::Member ? teams.find(tasks.parent[task]) : teams.end();
        if (team != teams.end()) team->second.push_back(task);
    }
    const auto is_shared = [&](StrandId strand) {
        return !process.strands.has(strand, strand_flag::kAlone) &&
               (process.locks.wait_before(strand) != nullptr || !process.locks.holds_in(strand).empty());
    };
    for (const auto& [team, members] : teams) {
        std::vector<Ns> work_ns;
        for (const TaskId member : members) {
            Ns& own_ns = work_ns.emplace_back(0);
            for_each_strand_of(process, member, [&](StrandId s) { own_ns += is_shared(s) ? costs.work_ns[s] : 0; });
        }
        const double mean_ns = ratio(std::accumulate(work_ns.begin(), work_ns.end(), Ns{0}), members.size());
        for (std::size_t i = 0; i < members.size(); ++i) {
            for_each_strand_of(process, members[i], [&](StrandId strand) {
                if (is_shared(strand)) costs.work_ns.scale(strand, ratio(mean_ns, work_ns[i]));
            });
        }
    }
}

}  // namespace

std::optional<Flaw> find_lock_contention(const Observations& seen) {
    if (seen.share_of_workers(Cause::Lock) < kMinLockShare) return std::nullopt;
    const Process& process = seen.process;
    const LockProfile profile = lock_profile_of(process);
    if (profile.empty()) return std::nullopt;
    const auto& [name, lock] = *ranked(profile).front();
    Heaviest<Interval> longest;
    for (const LockWait& wait : process.locks.waits)
        longest.add(interval_of(process, wait).duration_ns(), interval_of(process, wait));
    std::string evidence = fmt::format("Threads waited {} for the lock in {}, above all in {}",
                                       format_duration(lock.wait_ns), name, chief_of(lock.by_waiter_ns));
    if (!lock.by_holder_ns.empty()) evidence += fmt::format(", while {} held it", chief_of(lock.by_holder_ns));
    if (lock.held_ns) evidence += fmt::format(". It was held for {}", format_duration(*lock.held_ns));
    return Flaw{
        .title = "Threads wait for a lock",
        .evidence = evidence + ".",
        .action =
            "Move work out from under the lock, or let each thread gather its own results and merge them once, as a "
            "reduction does.",
        .source = lock.source,
        .observed_ns = seen.time.total[Cause::Lock] / static_cast<Ns>(seen.workers),
        .idealised = false,
        .min_gain = kMinLockShare,
        .change =
            [&process](Costs& costs) {
                costs.locks = false;
                even_out_teams_that_waited(process, costs);
            },
        .intervals = longest.take(),
    };
}

}  // namespace taskscope
