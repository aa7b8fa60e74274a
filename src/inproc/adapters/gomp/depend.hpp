// Decodes the array in which GCC passes depend clauses.
//
//   short form   count, writes, addresses...
//   long form    0, count, writes, mutexinoutsets, reads, addresses..., then pointers to {address, kind} objects
#pragma once

#include <cstdint>

#include "inproc/adapters/common/hooks.hpp"

namespace taskscope::adapters::gomp {

inline taskscope_access access_of_depend_object(std::uintptr_t kind) {
    switch (kind) {
        case 1: return TASKSCOPE_ACCESS_READ;
        case 4: return TASKSCOPE_ACCESS_COMMUTE;
        case 5: return TASKSCOPE_ACCESS_INOUTSET;
        default: return TASKSCOPE_ACCESS_WRITE;
    }
}

// A write to the null address is omp_all_memory.
inline void record_depend_clause(const void* address, taskscope_access mode) {
    const bool all_memory = address == nullptr && mode == TASKSCOPE_ACCESS_WRITE;
    taskscope_task_access(reinterpret_cast<std::uintptr_t>(address), all_memory ? TASKSCOPE_ACCESS_EVERYTHING : mode);
}

inline void record_depend_clauses(void** depend) {
    const auto number = [](const void* word) { return reinterpret_cast<std::uintptr_t>(word); };
    const bool long_form = depend[0] == nullptr;
    const std::uintptr_t count = number(depend[long_form ? 1 : 0]);
    if (count == 0) return;
    const std::uintptr_t writes_end = number(depend[long_form ? 2 : 1]);
    const std::uintptr_t commutes_end = writes_end + (long_form ? number(depend[3]) : 0);
    const std::uintptr_t reads_end = long_form ? commutes_end + number(depend[4]) : count;
    void** entries = depend + (long_form ? 5 : 2);
    for (std::uintptr_t i = 0; i < count; ++i) {
        if (i < writes_end) {
            record_depend_clause(entries[i], TASKSCOPE_ACCESS_WRITE);
        } else if (i < commutes_end) {
            record_depend_clause(entries[i], TASKSCOPE_ACCESS_COMMUTE);
        } else if (i < reads_end) {
            record_depend_clause(entries[i], TASKSCOPE_ACCESS_READ);
        } else {
            void** object = static_cast<void**>(entries[i]);
            record_depend_clause(object[0], access_of_depend_object(number(object[1])));
        }
    }
}

// For a construct with no code of the program's that has to wait for its clauses.
inline void wait_for_clauses(Call& call, void** depend) {
    const taskscope_task probe = taskscope_task_submit(0, TASKSCOPE_TASK_PROBE | TASKSCOPE_SUBMIT_SIBLING_DATA);
    record_depend_clauses(depend);
    on_wait<TASKSCOPE_WAIT_TASKS>(call);
    taskscope_wait_for_task(probe);
}

// The same with `nowait`: an empty task.
inline void order_by_clauses(Call& /*call*/, void** depend) {
    taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL | TASKSCOPE_SUBMIT_SIBLING_DATA);
    record_depend_clauses(depend);
}

}  // namespace taskscope::adapters::gomp
