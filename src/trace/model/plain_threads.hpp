// A process without a task runtime, whose threads stand as its workers.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

// The name of the runtime that such a process is given.
inline constexpr std::string_view kPlainThreads = "threads";

inline bool threads_are_workers(const Process& process) {
    return process.runtimes.size() == 1 && process.runtimes.front().name == kPlainThreads;
}

}  // namespace taskscope
