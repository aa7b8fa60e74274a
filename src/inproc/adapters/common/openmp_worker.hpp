// Declares OpenMP threads as workers, for both OpenMP adapters.
#pragma once

#include <taskscope/runtime.h>
#include <atomic>

namespace taskscope::adapters {

inline thread_local bool t_is_openmp_worker;

// A worker's id is its OpenMP thread number, unless a thread of another team has taken that.
inline std::uint32_t claim_worker_id(std::uint32_t thread_number) {
    constexpr std::uint32_t kTracked = 4096;
    static std::atomic<bool> taken[kTracked];
    static std::atomic<std::uint32_t> next_untracked{kTracked};
    for (std::uint32_t id = thread_number; id < kTracked; ++id) {
        if (!taken[id].exchange(true)) return id;
    }
    return next_untracked++;
}

// Thread 0 of a team is a thread of the program; the others belong to the runtime.
inline void become_openmp_worker(std::uint32_t thread_number) {
    t_is_openmp_worker = true;
    const std::uint32_t id = claim_worker_id(thread_number);
    // snprintf would take kilobytes of the thread's stack.
    char name[20] = "thread ";
    char* end = name + sizeof "thread";
    for (std::uint32_t rest = id / 10; rest > 0; rest /= 10) ++end;
    for (std::uint32_t rest = id; *end != ' '; rest /= 10) *end-- = static_cast<char>('0' + rest % 10);
    const taskscope_worker_info info{sizeof info, id, 0, thread_number != 0 ? 1U : 0U, name, "cpu"};
    taskscope_worker_begin(&info);
}

}  // namespace taskscope::adapters
