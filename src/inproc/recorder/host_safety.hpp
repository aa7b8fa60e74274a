// Small guards that keep the recorder invisible to the process that it is loaded into.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <utility>

namespace taskscope::recorder {

// The clock of what the program reads: one that it can compare with its own.
inline std::int64_t live_clock_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

// Keeps errno, and keeps our system calls from becoming cancellation points of the host's thread.
class HostStateGuard {
public:
    HostStateGuard() : saved_errno_(errno) { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancel_state_); }
    ~HostStateGuard() {
        pthread_setcancelstate(saved_cancel_state_, nullptr);
        errno = saved_errno_;
    }
    HostStateGuard(const HostStateGuard&) = delete;
    HostStateGuard& operator=(const HostStateGuard&) = delete;

private:
    int saved_errno_;
    int saved_cancel_state_ = 0;
};

// For cold paths only. Unlike a mutex, it can be reset in the child of a fork whatever the parent was doing.
class YieldingLock {
public:
    void lock() {
        while (held_.exchange(true, std::memory_order_acquire)) sched_yield();
    }
    void unlock() { held_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> held_{false};
};

class LockGuard {
public:
    explicit LockGuard(YieldingLock& lock) : lock_(lock) { lock_.lock(); }
    ~LockGuard() { lock_.unlock(); }
    LockGuard(const LockGuard&) = delete;
    LockGuard& operator=(const LockGuard&) = delete;

private:
    YieldingLock& lock_;
};

}  // namespace taskscope::recorder
