#include "base/parallel.hpp"

#include <sched.h>
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace taskscope {
namespace {

// Nested loops share the cores instead of multiplying their threads.
std::atomic<std::size_t> g_extra_threads{0};

bool claim_core() {
    static const std::size_t cores = usable_cores();
    if (++g_extra_threads < cores) return true;
    --g_extra_threads;
    return false;
}

struct Loop {
    const std::function<void(std::size_t)>& job;
    std::size_t count;
    const Loop* enclosing;
    std::size_t next = 0;
    std::size_t running = 0;
    std::exception_ptr failure;

    bool is_within(const Loop& other) const {
        const Loop* loop = this;
        while (loop != nullptr && loop != &other) loop = loop->enclosing;
        return loop != nullptr;
    }
};

std::mutex g_mutex;  // guards every loop
std::condition_variable g_changed;
std::vector<Loop*> g_loops;  // each before those that it encloses
thread_local const Loop* t_loop = nullptr;

void run_next_job(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const std::size_t index = loop.next++;
    ++loop.running;
    lock.unlock();
    const Loop* const outer = std::exchange(t_loop, &loop);
    std::exception_ptr failure;
    try {
        loop.job(index);
    } catch (...) {
        failure = std::current_exception();
    }
    t_loop = outer;
    lock.lock();
    if (failure) loop.next = loop.count;
    if (!loop.failure) loop.failure = std::move(failure);
    if (--loop.running == 0 && loop.next == loop.count) g_changed.notify_all();
}

void work_until_done(const Loop& own) {
    std::unique_lock lock(g_mutex);
    while (own.next < own.count || own.running > 0) {
        const auto open = std::find_if(g_loops.begin(), g_loops.end(), [&](const Loop* loop) {
            return loop->next < loop->count && loop->is_within(own);
        });
        if (open == g_loops.end()) {
            g_changed.wait(lock);
        } else {
            run_next_job(**open, lock);
        }
    }
}

}  // namespace

std::size_t usable_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job) {
    if (count == 1) return job(0);
    Loop loop{job, count, t_loop};
    {
        const std::lock_guard lock(g_mutex);
        g_loops.push_back(&loop);
    }
    g_changed.notify_all();
    {
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < count && claim_core()) {
            try {
                helpers.emplace_back([&] {
                    work_until_done(loop);
                    --g_extra_threads;
                });
            } catch (const std::exception&) {
                --g_extra_threads;
                break;
            }
        }
        work_until_done(loop);
    }
    const std::lock_guard lock(g_mutex);
    std::erase(g_loops, &loop);
    if (loop.failure) std::rethrow_exception(loop.failure);
}

}  // namespace taskscope
