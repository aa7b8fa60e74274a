// OpenMP's `ordered depend`, as a lock. An iteration that waits for the one just before it holds that until it posts.
// Any other pattern lets iterations overlap, and has only its waits recorded.
#pragma once

#include <taskscope/locks.h>
#include <cstdint>
#include <utility>

namespace taskscope::adapters::gomp {

class Doacross {
public:
    // The first iteration waits for none, so every thread holds the lock until it shows that it has another.
    void begin_loop(const void* site) {
        end_loop();
        holding_ = true;
        awaited_ = posted_ = -1;
        taskscope_lock_acquire(kLock, TASKSCOPE_LOCK_EXCLUSIVE);
        taskscope_lock_acquired(kLock, site);
    }
    void end_loop() {
        if (std::exchange(holding_, false)) taskscope_lock_release_shared(kLock);
    }

    // Each takes the index of the outermost loop.
    void begin_wait(std::int64_t awaited) {
        if (std::exchange(holding_, true)) taskscope_lock_release_shared(kLock);
        awaited_ = awaited;
        taskscope_lock_acquire(kLock, TASKSCOPE_LOCK_IN_TURN);
    }
    static void end_wait(const void* site) { taskscope_lock_acquired(kLock, site); }
    void post(std::int64_t own) {
        const bool in_a_chain = awaited_ + 1 == own && posted_ != own;
        posted_ = own;
        if (std::exchange(holding_, false))
            (in_a_chain ? taskscope_lock_release : taskscope_lock_release_shared)(kLock);
    }

private:
    static constexpr std::uint64_t kLock = 3;

    std::int64_t awaited_ = 0;
    std::int64_t posted_ = 0;
    bool holding_ = false;
};

inline thread_local Doacross t_doacross;

}  // namespace taskscope::adapters::gomp
