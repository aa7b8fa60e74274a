// Reads the traces that `taskscope run` writes.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope::native {

// One process's file. Throws InputError only if nothing in it can be used.
Process read_process(const std::string& path);

// A trace's processes in their order, with what their launchers say of them and no tables.
struct Listing {
    Trace trace;

    std::vector<std::size_t> summary_bytes;  // the memory that each is expected to need

    // `chosen` has indexes, or is empty for all.
    std::size_t summary_bytes_of(const std::vector<std::size_t>& chosen) const;
};

// Both take a trace directory, or one file of one, and throw InputError.
Listing list_trace(const std::string& path);
// Puts the ranks on one clock and matches their messages. If any processes are chosen, the others stay as listed.
Trace read_trace(const std::string& path, const std::vector<std::size_t>& chosen = {});

// As if it had been recorded with statistics only: it streams, so the trace may have any size.
Trace read_totals(const std::string& path, const std::vector<std::size_t>& chosen = {});

// 0 for what is no directory.
std::size_t count_trace_files(const std::string& path);

// The trace in `directory` that was written last. Throws InputError if there is none.
std::string newest_trace(const std::string& directory);

}  // namespace taskscope::native
