#include "base/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>
#include <thread>

namespace taskscope {

std::size_t usable_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
}

// Isolated, so that a thread which waits in a lazy answer never takes up a job that asks for the same answer.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job) {
    if (count == 1) return job(0);
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, job, tbb::simple_partitioner()); });
}

}  // namespace taskscope
