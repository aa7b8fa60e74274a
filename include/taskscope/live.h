/* Figures about tasks and workers, read by the program while it runs. They cover the tasks of every runtime that
 * reports to taskscope, by itself or through an adapter.
 *
 * Keeping them costs time, so they are kept only in a program that refers to one of these functions; or, for code that
 * is loaded later, from its first call on. Times are nanoseconds of CLOCK_MONOTONIC. */
#ifndef TASKSCOPE_LIVE_H
#define TASKSCOPE_LIVE_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* The innermost task that the calling thread is executing, and the one that the caller submitted last; or 0. */
TASKSCOPE_FUNCTION taskscope_task taskscope_task_current(void) TASKSCOPE_OR(0);
TASKSCOPE_FUNCTION taskscope_task taskscope_task_last_submitted(void) TASKSCOPE_OR(0);

/* A figure that has not come about yet is -ENOSYS. */
typedef struct taskscope_task_figures {
    uint32_t size;
    int32_t worker;
    int64_t submit_ns;
    int64_t start_ns;
    int64_t end_ns;
} taskscope_task_figures;

/* 0, or -ENOSYS for a task that was submitted while profiling was off, or about a million tasks ago. */
TASKSCOPE_FUNCTION int taskscope_task_read(taskscope_task task, taskscope_task_figures* figures) TASKSCOPE_OR(-ENOSYS);

/* Returns how many workers there are, and stores the ids of the first `capacity`. */
TASKSCOPE_FUNCTION int taskscope_worker_ids(int32_t* ids, int capacity) TASKSCOPE_OR(0);

/* Since the previous read, or since the worker started or profiling went on. executing + sleeping <= total. */
typedef struct taskscope_worker_figures {
    uint32_t size;
    uint32_t reserved;
    int64_t start_ns;
    int64_t total_ns;
    int64_t executing_ns;
    int64_t sleeping_ns;
    int64_t tasks;
} taskscope_worker_figures;

/* Reading resets the figures, and a null `figures` only resets them. 0, or -ENOENT if no worker has this id. */
TASKSCOPE_FUNCTION int taskscope_worker_read(int32_t worker, taskscope_worker_figures* figures) TASKSCOPE_OR(-ENOSYS);

#ifdef __cplusplus
}
#endif

#endif
