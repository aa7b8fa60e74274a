// What StarPU's hooks tell of the calling thread. The versions have different hooks, and some overlap, so each of
// these may be called twice.
#pragma once

#include "inproc/adapters/starpu/objects.hpp"

namespace taskscope::adapters::starpu {

void note_initialising();
void note_initialised();
void note_terminated();

inline std::atomic<bool> g_several_memory_nodes;
inline bool has_several_memory_nodes() { return g_several_memory_nodes.load(std::memory_order_relaxed); }

void begin_driver(int worker);
void declare_worker();
void retire_worker();

void set_sleeping(bool sleeping);
void set_fetching(bool fetching);

// Whether the task goes on after its function has returned.
bool is_asynchronous(starpu_task* task);
// Of a parallel task, only the worker of rank 0 runs the task; the others assist.
void begin_job(starpu_task* task, int rank);
void end_job(starpu_task* task);
// Whether StarPU's own functions for starting and ending a job have reached us on this thread.
bool sees_job_hooks();

// Each version defines it. It is called once StarPU has its first scheduling context.
void watch_scheduler();

}  // namespace taskscope::adapters::starpu
