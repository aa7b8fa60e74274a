// What being recorded cost the program.
#pragma once

#include "trace/model/process.hpp"

namespace taskscope {

struct Overhead {
    Ns estimated_ns = 0;  // of the wall time
    double share = 0;

    // Enough to change which flaw comes first, or to pass for one.
    bool bends_the_answer() const { return share >= 0.05 && estimated_ns >= 5'000'000; }
};

// The most that a process's threads can have queued behind the writer. Where a core is free, the writer takes that.
Ns time_lost_to_writer_ns(const Process& process);

// That of the process which lost most. Nothing if the trace does not tell what an event cost.
std::optional<Overhead> overhead_of(const Trace& trace);

}  // namespace taskscope
