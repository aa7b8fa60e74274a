// What we keep of a task while QUARK has it, and its way through the workers' queues.
#pragma once

#include "inproc/adapters/quark/library.hpp"

namespace taskscope::adapters::quark {

struct Followed {
    const Task* task;  // null once QUARK has deleted it
    const Scheduler* scheduler;
    Body body;
    taskscope_task id;
    const Worker* queue;  // the first that it was seen in
    int threads_begun;
};

Followed& followed(const Task* task);

// Reports the tasks that have entered a queue since the last look.
void look_at_queues(const Scheduler& scheduler);
// A task that a worker took before any look was ready for next to no time.
void take_from_queue(Followed& task, const Worker& taker);
void drop_from_queue(const Followed& task);

}  // namespace taskscope::adapters::quark
