// What the parts of the libgomp adapter share. The program keeps its own runtime: each GOMP_* entry point that matters
// is wrapped, and the outlined function that it is given is replaced by a trampoline that reports begin and end.
#pragma once

#include "inproc/adapters/common/hooks.hpp"
#include "inproc/adapters/common/openmp_worker.hpp"

namespace taskscope::adapters::gomp {

using Body = void (*)(void*);

inline thread_local bool t_in_final;  // tasks created inside a final task are undeferred

inline const void* address_of(Body body) { return reinterpret_cast<const void*>(body); }

// A process may have several copies of libgomp, and only the one that runs the thread knows its number.
void become_worker_of(const Library& runtime);

inline void ensure_worker(const Library& runtime) {
    if (!t_is_openmp_worker) become_worker_of(runtime);
}

}  // namespace taskscope::adapters::gomp
