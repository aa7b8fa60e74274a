// Each worker's identity, and the time that it has spent executing and sleeping.
#pragma once

#include <taskscope/runtime.h>

#include "inproc/recorder/host_safety.hpp"

namespace taskscope::recorder {

enum class Activity : std::uint8_t { Other, Executing, Sleeping };

struct WorkerIdentity {
    std::int32_t id = -1;
    std::int32_t device = -1;
    std::uint32_t memory_node = 0;
    taskscope_name name = 0;
    taskscope_name kind = 0;
    bool dedicated = false;
    bool cpu = true;
};

struct LiveWorker;

// Null past the limit of workers that exist at once.
LiveWorker* add_live_worker(const WorkerIdentity& identity);
// Its figures can still be read, until its place is needed.
void end_live_worker(LiveWorker& worker);
void set_activity(LiveWorker& worker, Activity activity, bool finished_a_task);

// Calls `visit` for each worker that has not ended, and ends it.
void end_live_workers(void (*visit)(const WorkerIdentity&));

// Around a switch of profiling.
void settle_worker_figures();
void restart_worker_figures();

void reset_live_workers_after_fork(LiveWorker* survivor);

}  // namespace taskscope::recorder
