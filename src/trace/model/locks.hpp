// Who waited for each lock, and who held it. Both refer to strands, so they need no times of their own.
#pragma once

#include <span>

#include "trace/model/tasks.hpp"

namespace taskscope {

struct Process;
struct ThreadFacts;
class ThreadBuilder;

using LockId = Id<struct LockTag>;

// It lasts from the end of the thread's strand before to the begin of `after`.
struct LockWait {
    StrandId after;
    LockId lock;
    LabelId name;
    StrandId holder;          // in which the last holder let go; none if that was not seen
    float after_release = 1;  // the share of the wait that came after that moment
};

struct LockHold {
    StrandId strand;
    LockId lock;
    LabelId name;
    float share = 0;  // of the strand's time; above 1 where a sample stands for holds in other strands too
};

struct Locks {
    BigVector<LockWait> waits;  // each list by strand
    BigVector<LockHold> holds;
    std::size_t count = 0;

    // Null unless the strand follows a wait for a lock.
    const LockWait* wait_before(StrandId strand) const;
    std::span<const LockHold> holds_in(StrandId strand) const;
};

// What one thread contributes, by its own numbers of strands.
struct LockFacts {
    struct Event {
        std::uint64_t lock;
        StrandId strand;
        LabelId name;
        Ns time_ns;  // of a hand-over; how long a hold took
    };

    BigVector<Event> waits;
    BigVector<Event> holds;
    BigVector<Event> hand_overs;
};

// For both, a strand must be running. The wait moves the builder's clock to its end.
void add_lock_wait(std::uint64_t lock, LabelId name, const Interval& wait, ThreadBuilder& builder);
// One hold may span several strands. A sample counts in its own for all the holds that it stands for.
void add_lock_hold(std::uint64_t lock, LabelId name, const Interval& hold, std::uint32_t stands_for,
                   ThreadBuilder& builder);

// The strands must have been merged, and not yet cut.
void merge_locks(std::span<ThreadFacts* const> threads, Process& process);

}  // namespace taskscope
