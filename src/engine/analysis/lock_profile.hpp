// The time that locks were waited for and held, by the place that takes them.
#pragma once

#include <map>

#include "trace/model/process.hpp"

namespace taskscope {

struct LockTotals {
    std::string source;
    std::uint64_t waits = 0;
    Ns wait_ns = 0;
    std::optional<Ns> held_ns;
    // Shares of `wait_ns`, by the kernel or parallel region that waited, and by the one that held the lock last.
    std::map<std::string, Ns> by_waiter_ns;
    std::map<std::string, Ns> by_holder_ns;

    void merge(const LockTotals& more);
};

using LockProfile = std::map<std::string, LockTotals>;

LockProfile lock_profile_of(const Process& process);
// Most waited for first, then most held.
std::vector<const LockProfile::value_type*> ranked(const LockProfile& locks);
// Empty if there is none.
std::string chief_of(const std::map<std::string, Ns>& shares_ns);

inline Interval interval_of(const Process& process, const LockWait& wait) {
    return {process.strands.end_ns[wait.after - 1], process.strands.begin_ns[wait.after]};
}

// No schedule is shorter than the time for which one lock is held.
struct LockBound {
    Ns held_ns = 0;
    std::string name;
};

template <typename WeightOf>
LockBound lock_bound_of(const Process& process, WeightOf weight_of) {
    Column<LockId, Ns> held_ns(process.locks.count, 0);
    LockBound bound;
    LabelId name(0);
    for (const LockHold& hold : process.locks.holds) {
        if ((held_ns[hold.lock] += scaled(weight_of(hold.strand), hold.share)) <= bound.held_ns) continue;
        bound.held_ns = held_ns[hold.lock];
        name = hold.name;
    }
    // Samples can add up to more than the run.
    return {std::min(bound.held_ns, process.duration_ns), process.labels[name].name};
}

}  // namespace taskscope
