/* Tools: shared libraries that are told what every supported runtime does, as it happens.
 *
 * Name one with `taskscope run --tool LIBRARY`, or in TASKSCOPE_TOOLS between colons. It exports taskscope_tool_main,
 * which is called before the first event of a process. Callbacks run on the thread of the event, so several may run at
 * once. What they record is in the trace, but makes no further events. */
#ifndef TASKSCOPE_TOOL_H
#define TASKSCOPE_TOOL_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef enum taskscope_event_type {
    TASKSCOPE_EVENT_INIT = 0,
    TASKSCOPE_EVENT_TERMINATE = 1,
    TASKSCOPE_EVENT_DRIVER_INIT = 2, /* a worker appears; its set-up lies between the next two */
    TASKSCOPE_EVENT_DRIVER_INIT_START = 3,
    TASKSCOPE_EVENT_DRIVER_INIT_END = 4,
    TASKSCOPE_EVENT_DRIVER_DEINIT = 5,
    TASKSCOPE_EVENT_TASK_SUBMIT = 6,
    TASKSCOPE_EVENT_TASK_READY = 7, /* from a runtime that does not tell, it comes just before the start */
    TASKSCOPE_EVENT_CPU_START = 8,  /* once for each task, however often it is suspended */
    TASKSCOPE_EVENT_CPU_END = 9,
    TASKSCOPE_EVENT_DEVICE_START = 10,
    TASKSCOPE_EVENT_DEVICE_END = 11,
    TASKSCOPE_EVENT_TRANSFER_START = 12,
    TASKSCOPE_EVENT_TRANSFER_END = 13,
    TASKSCOPE_EVENT_REGION_START = 14,
    TASKSCOPE_EVENT_REGION_END = 15
} taskscope_event_type;

/* It is valid during the callback; its texts, for ever. */
typedef struct taskscope_event {
    uint32_t size;
    uint32_t type;
    int64_t time_ns; /* of CLOCK_MONOTONIC */

    /* The worker on whose thread it happens: -1, -1 and "" on another thread. */
    int32_t worker;
    int32_t device;
    const char* worker_kind;

    const char* name;     /* of the task's kernel, the region or the worker; never null */
    const void* function; /* the task's code, or null */
    taskscope_task task;

    uint64_t transfer; /* pairs a transfer's two events */
    uint64_t bytes;
    uint32_t from_node;
    uint32_t to_node; /* for a driver's event, its memory node */
} taskscope_event;

typedef void (*taskscope_callback)(const taskscope_event* event, void* data);

/* Both may be called at any time, from a callback too; one that is running on another thread still ends. They return
 * 0; -EINVAL for an unknown type; -E2BIG past 16 callbacks of a type; -ENOENT for one that is not registered. */
typedef int (*taskscope_register)(taskscope_event_type type, taskscope_callback callback, void* data);
typedef int (*taskscope_unregister)(taskscope_event_type type, taskscope_callback callback, void* data);

/* The tool defines this. */
TASKSCOPE_API void taskscope_tool_main(taskscope_register register_callback, taskscope_unregister unregister_callback);

#ifdef __cplusplus
}
#endif

#endif
