// Without `taskscope run`, a thread of the process drains the pool into the directory that TASKSCOPE_OUTPUT names.
// It blocks all signals and has a descriptor table of its own, and it lives only while some other thread records: a
// process whose main thread has left still ends with its last one.
#pragma once

#include "inproc/wire/pool_mapping.hpp"

namespace taskscope::recorder {

// Keeps the absolute path. False if `directory` is null or empty.
bool name_output_directory(const char* directory);

// False on failure.
bool drain_privately(wire::PoolMapping& pool);

// These do nothing unless there is a private pool.
void note_recording_thread();
void note_recording_thread_ended();
void finish_own_trace();
void forget_own_trace_after_fork();

}  // namespace taskscope::recorder
