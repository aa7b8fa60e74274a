// The PaRSEC that the program has loaded. Its structures change with its version and configuration, so we look at a
// task through PaRSEC's own printing function, and read memory only where we can check what we find.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace taskscope::adapters::parsec {

struct Task;

// The first field of parsec_execution_stream_t.
struct Stream {
    std::int32_t number;
};

// A task class's `profile_info`.
using InfoWriter = void* (*)(void* destination, const void* task, std::size_t bytes);

struct Library {
    char* (*print_task)(char* text, std::size_t size, const Task* task);
    // Any of these may be null.
    int (*virtual_process_count)();
    int (*query_context)(void* context, int question, ...);
    InfoWriter plain_writer;  // that of a class which has none of its own
    const void* const* startup_class;
    char version[32];
};

// Filled in before any hook runs.
extern Library g_parsec;

void warn_once(std::atomic<bool>& warned, const char* text);

}  // namespace taskscope::adapters::parsec
