#include "base/parallel.hpp"

#include <sched.h>
#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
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

}  // namespace

std::size_t usable_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job) {
    std::atomic<std::size_t> next{0};
    std::exception_ptr failure;
    std::once_flag failed;
    const auto work = [&] {
        for (std::size_t i = next++; i < count; i = next++) {
            try {
                job(i);
            } catch (...) {
                std::call_once(failed, [&] { failure = std::current_exception(); });
                next = count;
            }
        }
    };
    {
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1 < count && claim_core()) {
            try {
                helpers.emplace_back([&] {
                    work();
                    --g_extra_threads;
                });
            } catch (const std::system_error&) {
                --g_extra_threads;
                break;
            }
        }
        work();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace taskscope
