// What we remember of PaRSEC's tasks.
#pragma once

#include "inproc/adapters/common/address_map.hpp"
#include "inproc/adapters/parsec/description.hpp"

namespace taskscope::adapters::parsec {

struct Flows;

struct TaskState {
    taskscope_task recorded;
    bool pending;   // otherwise `recorded` has run, and the next task at this address is another
    bool is_flush;  // DTD's own task, whose parameters are never set and so cannot be printed
    Flows* flows;   // of a DTD task that is being built; the buffer stays with the address
};

inline AddressMap<TaskState, 8> g_tasks;

// A PTG task is recorded when the first of its predecessors completes, which is before PaRSEC creates it. So until it
// is scheduled or run, it is known by its identity. Both submit a task that is not known yet.
taskscope_task announce(const Description& task);
taskscope_task claim(const Description& task, bool& was_announced);

}  // namespace taskscope::adapters::parsec
