// What a running process has done since it was last looked at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trace/model/communication.hpp"

namespace taskscope::native {

struct Activity {
    struct Worker {
        std::uint32_t id = 0;
        std::string name;
        std::string running;  // the kernel that it is in, or empty
        std::uint64_t tasks = 0;
        Ns total_ns = 0;
        Ns executing_ns = 0;
        Ns sleeping_ns = 0;
    };
    struct Kernel {
        std::string name;
        std::uint64_t calls = 0;  // that ended in the interval
        std::uint64_t all_calls = 0;
        Ns total_ns = 0;
        std::optional<double> flops;
    };

    std::string command;
    std::string host;
    int pid = 0;
    bool ended = false;
    Interval interval;  // from the process's start
    std::vector<Worker> workers;
    std::vector<Kernel> kernels;  // longest first
    std::string warning;
    std::optional<int> rank;
    std::optional<BlockedCall> blocked;
};

}  // namespace taskscope::native
