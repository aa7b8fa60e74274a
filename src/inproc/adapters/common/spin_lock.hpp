// For the few instructions that change a list. It is all zeros at first, so a table of them needs no constructor.
#pragma once

#include <sched.h>
#include <atomic>

namespace taskscope::adapters {

class SpinLock {
public:
    class Guard {
    public:
        explicit Guard(SpinLock& lock) : lock_(lock) {
            while (lock_.taken_.exchange(true, std::memory_order_acquire)) sched_yield();
        }
        Guard(const Guard&) = delete;
        Guard& operator=(const Guard&) = delete;
        ~Guard() { lock_.taken_.store(false, std::memory_order_release); }

    private:
        SpinLock& lock_;
    };

private:
    std::atomic<bool> taken_;
};

}  // namespace taskscope::adapters
