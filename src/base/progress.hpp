// A line on standard error that says what takes so long. It shows only on a terminal, and only after a moment.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace taskscope {

// The line is erased when the object ends. While one exists, others stay silent.
class Progress {
public:
    // `total` is in any unit; with 0, the line shows the seconds so far instead of a share.
    explicit Progress(std::string activity, std::uint64_t total = 0);
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    // May be called from any thread.
    void add(std::uint64_t amount) { done_.fetch_add(amount, std::memory_order_relaxed); }

private:
    void draw_until_finished();

    std::string activity_;
    std::uint64_t total_;
    std::atomic<std::uint64_t> done_ = 0;
    std::mutex mutex_;
    std::condition_variable finishing_;
    bool finished_ = false;
    std::thread painter_;
};

}  // namespace taskscope
