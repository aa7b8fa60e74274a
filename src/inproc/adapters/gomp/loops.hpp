// What the hooks of teams, loops and barriers share.
#pragma once

#include <taskscope/loops.h>

#include "inproc/adapters/gomp/gomp.hpp"

namespace taskscope::adapters::gomp {

// Of the innermost team.
struct Membership {
    bool leads;              // this thread started it
    const void* alone_from;  // where it met a `single` or `sections` since its last barrier
};

inline thread_local Membership t_member;

struct Schedule {
    taskscope_schedule kind = TASKSCOPE_SCHEDULE_UNKNOWN;
    std::uint64_t chunk = 0;
};

// What schedule(runtime) stands for on this thread.
Schedule schedule_at_run_time(const Library& runtime);
std::uint64_t count_iterations(long start, long end, long step);

// The hook of any call that is a barrier.
void on_barrier(Call& call);

// True if the code that a team runs ended by jumping to the function that has this return address.
bool is_tail_call_of_member(const void* site);

// Whether the threads that a `single` passes over have other work before that barrier. False if it cannot be told.
bool has_work_between(const void* single_site, const void* barrier_site);

// The function of a just-in-time compiler that holds this return address, by its last name; or 0.
taskscope_name name_of_compiled_function(const void* address);

}  // namespace taskscope::adapters::gomp
