#pragma once

#include <cstddef>
#include <functional>

namespace taskscope {

// The number of cores that this process may run on.
std::size_t usable_cores();

// Calls `job(i)` for each i below `count`, on up to one thread per core. The first exception is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job);

template <typename... Jobs>
void in_parallel(Jobs... jobs) {
    const std::function<void()> all[] = {jobs...};
    parallel_for(sizeof...(Jobs), [&](std::size_t i) { all[i](); });
}

}  // namespace taskscope
