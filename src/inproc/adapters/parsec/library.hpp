// The PaRSEC that the program has loaded. Its structures change with its version and configuration, so we look at a
// task through PaRSEC's own printing function, and read memory only where we can check what we find.
#pragma once

#include <cstddef>
#include <cstdint>

#include "inproc/adapters/common/safe_read.hpp"

namespace taskscope::adapters::parsec {

struct Task;

// The first field of parsec_execution_stream_t.
struct Stream {
    std::int32_t number;
};

struct Library {
    char* (*print_task)(char* text, std::size_t size, const Task* task);
    int (*virtual_process_count)();  // may be null
    char version[32];
};

// Filled in before any hook runs.
extern Library g_parsec;

// Tasks are scheduled in rings. Null if the links are not where we expect them.
Task* next_in_ring(Task* task);

}  // namespace taskscope::adapters::parsec
