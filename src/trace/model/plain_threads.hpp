// A process without a task runtime, whose threads stand as its workers.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

class ProcessBuilder;
class ThreadBuilder;

// The name of the runtime that such a process is given.
inline constexpr std::string_view kPlainThreads = "threads";

inline bool threads_are_workers(const Process& process) {
    return process.runtimes.size() == 1 && process.runtimes.front().name == kPlainThreads;
}

// Its workers are those of a runtime, and no rank, plain thread or GPU stands in for one.
inline bool has_workers_to_vary(const Process& process) {
    return !process.communication.rank_is_worker && !threads_are_workers(process) && !devices_are_workers(process);
}

// Once the threads have been fed. `creations` has for each the control task that stands for its creation, or none.
void declare_plain_threads(ProcessBuilder& builder, std::span<ThreadBuilder* const> threads,
                           std::span<const TaskId> creations);

}  // namespace taskscope
