// Derives a task's predecessors from its arguments.
//
// An argument names any of the eight regions of the data at an address, and each region is ordered by itself. The
// trace's accesses cannot say that, so here the edges are worked out, and declared.
#pragma once

#include <taskscope/runtime.h>
#include <cstddef>
#include <span>

#include "inproc/adapters/common/spin_lock.hpp"

namespace taskscope::adapters::quark {

// Neighbours of one mode do not depend on each other, unless that is Write.
enum class Mode : std::uint8_t { Write, Read, Accumulate, Gather };

struct Use {
    const void* address;
    int bytes;
    Mode mode;
    std::uint8_t regions;
    bool reads;
};

class Hazards {
public:
    // Null without memory. It lives as long as the process.
    static Hazards* make();

    // For the task that this thread submitted last. It reorders the uses.
    void declare(taskscope_task task, std::span<Use> uses);
    void note_barrier();
    void forget();

private:
    struct Datum;

    Datum* datum_at(const void* address);
    bool add_use(taskscope_task task, const Use& use);

    SpinLock lock_;
    Datum* table_;  // open addressing, at most half full
    std::size_t slots_;
    std::size_t used_;
    std::uint32_t barriers_;
};

}  // namespace taskscope::adapters::quark
