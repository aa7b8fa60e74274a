/* Monitors add up time, cycles and PAPI events between each start and its stop, per thread. They nest, in each other
 * and in themselves. PAPI is loaded when first needed; without it, time and cycles still work.
 *
 *     unused --open, or the first start--> opened --close--> closed --open--> opened, from zero */
#ifndef TASKSCOPE_MONITOR_H
#define TASKSCOPE_MONITOR_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t taskscope_monitor;

/* These exist in every program. */
enum {
    TASKSCOPE_MONITOR_ALL = 0,
    TASKSCOPE_MONITOR_SOLVER = 1,
    TASKSCOPE_MONITOR_PRECONDITIONER_SETUP = 2,
    TASKSCOPE_MONITOR_PRECONDITIONER = 3,
    TASKSCOPE_MONITOR_MATVEC = 4,
    TASKSCOPE_MONITOR_ASSEMBLY = 5,
    TASKSCOPE_MONITOR_UNKNOWN = 6
};

enum { TASKSCOPE_MONITOR_UNUSED = 0, TASKSCOPE_MONITOR_CLOSED = 1, TASKSCOPE_MONITOR_OPENED = 2 };

/* A process may name 32 different events in all. */
enum { TASKSCOPE_MAX_MONITORS = 128, TASKSCOPE_MAX_EVENTS = 16 };

/* The monitor with this name, which is made if there is none; -EINVAL or -E2BIG. */
TASKSCOPE_FUNCTION taskscope_monitor taskscope_monitor_named(const char* name) TASKSCOPE_OR(-ENOSYS);
TASKSCOPE_FUNCTION const char* taskscope_monitor_name(taskscope_monitor monitor) TASKSCOPE_OR(NULL);
TASKSCOPE_FUNCTION int taskscope_monitor_state(taskscope_monitor monitor) TASKSCOPE_OR(TASKSCOPE_MONITOR_UNUSED);

/* `events` lists PAPI names between commas; "PAPI_" may be left out. Null stands for the variable
 * TASKSCOPE_MONITOR_EVENTS, or else for FP_OPS,L1_DCM,L2_DCM,L3_DCM. An event that cannot be counted here is no error.
 * 0; -EBUSY if it is open already; -E2BIG or -EINVAL. */
TASKSCOPE_FUNCTION int taskscope_monitor_open(taskscope_monitor monitor, const char* events) TASKSCOPE_OR(-ENOSYS);
/* Stops it on the calling thread. Its figures can still be read. -EBADF unless it is open. */
TASKSCOPE_FUNCTION int taskscope_monitor_close(taskscope_monitor monitor) TASKSCOPE_OR(-ENOSYS);

/* -EBADF if it is closed. */
TASKSCOPE_FUNCTION int taskscope_monitor_start(taskscope_monitor monitor) TASKSCOPE_OR(-ENOSYS);
/* Without a start on this thread: -ENOENT, and a warning in the trace, or on stderr if there is no trace. */
TASKSCOPE_FUNCTION int taskscope_monitor_stop(taskscope_monitor monitor) TASKSCOPE_OR(-ENOSYS);

/* An event's index in `counts`, or -ENOENT; and the other way round, or null. */
TASKSCOPE_FUNCTION int taskscope_monitor_event(taskscope_monitor monitor, const char* event) TASKSCOPE_OR(-ENOSYS);
TASKSCOPE_FUNCTION const char* taskscope_monitor_event_name(taskscope_monitor monitor, int index) TASKSCOPE_OR(NULL);

/* What cannot be counted on this machine reads so, and never 0. */
#define TASKSCOPE_UNAVAILABLE (-1)

/* Of the runs that have stopped. */
typedef struct taskscope_monitor_figures {
    uint32_t size;
    uint32_t event_count;
    int64_t runs;
    int64_t time_ns;
    int64_t cycles; /* of the processor's constant-rate counter; TOT_CYC counts those of the core */
    int64_t counts[TASKSCOPE_MAX_EVENTS];
} taskscope_monitor_figures;

enum { TASKSCOPE_THIS_THREAD = 0, TASKSCOPE_ALL_THREADS = 1 };

TASKSCOPE_FUNCTION int taskscope_monitor_read(taskscope_monitor monitor, int threads,
                                              taskscope_monitor_figures* figures) TASKSCOPE_OR(-ENOSYS);

/* Writes a line for each monitor that has run, summed over threads, to this file descriptor. */
TASKSCOPE_FUNCTION void taskscope_monitor_print(int descriptor) TASKSCOPE_OR_NOTHING;

#ifdef __cplusplus
}
#endif

#endif
