/* How an adapter tells taskscope what a GPU did. Any thread may report any activity, in any order, and long after it
 * happened. The first must be TASKSCOPE_DEVICE_START. */
#ifndef TASKSCOPE_DEVICES_H
#define TASKSCOPE_DEVICES_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* Each with the fields that it uses. A stream is `context` and `stream`. */
typedef enum taskscope_device_activity_kind {
    TASKSCOPE_DEVICE_CALL = 0,            /* of the host: name, times, correlation, thread */
    TASKSCOPE_DEVICE_KERNEL = 1,          /* name, times, correlation, device, stream; object: its node in a graph */
    TASKSCOPE_DEVICE_COPY = 2,            /* as a kernel, and bytes and flags */
    TASKSCOPE_DEVICE_MEMSET = 3,          /* as a kernel, and bytes */
    TASKSCOPE_DEVICE_EVENT_RECORD = 4,    /* correlation, stream; object: the event, which is not 0 */
    TASKSCOPE_DEVICE_STREAM_WAIT = 5,     /* the same */
    TASKSCOPE_DEVICE_EVENT_SYNC = 6,      /* correlation; object: the event */
    TASKSCOPE_DEVICE_STREAM_SYNC = 7,     /* correlation, stream */
    TASKSCOPE_DEVICE_CONTEXT_SYNC = 8,    /* correlation, context */
    TASKSCOPE_DEVICE_BLOCKING_STREAM = 9, /* a stream that takes turns with the legacy stream */
    TASKSCOPE_DEVICE_LEGACY_STREAM = 10,  /* stream */
    TASKSCOPE_DEVICE_GRAPH_LAUNCH = 11,   /* correlation, stream */
    TASKSCOPE_DEVICE_GRAPH_EDGE = 12,     /* the node `object` follows the node `other` */
    TASKSCOPE_DEVICE_GRAPH_CLONE = 13,    /* the node `object` is a copy of the node `other` */
    TASKSCOPE_DEVICE_START = 14,          /* recording has begun */
    TASKSCOPE_DEVICE_END = 15,            /* all has been reported; bytes: how many activities were lost */
    TASKSCOPE_DEVICE_BREAK = 16           /* all until `begin` has been reported, and nothing later will be */
} taskscope_device_activity_kind;

typedef enum taskscope_copy_flag {
    TASKSCOPE_COPY_TO_DEVICE = 1,
    TASKSCOPE_COPY_TO_HOST = 2,
    TASKSCOPE_COPY_PAGEABLE = 4
} taskscope_copy_flag;

typedef struct taskscope_device_activity {
    uint32_t size; /* sizeof(taskscope_device_activity) */
    uint32_t kind;
    taskscope_name name;
    uint32_t flags;
    uint64_t begin; /* of taskscope_device_clock */
    uint64_t end;
    uint32_t correlation; /* shared by a call and all that it caused; it grows from call to call */
    uint32_t thread;      /* the kernel's id of it */
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    uint64_t bytes;
    uint64_t object;
    uint64_t other;
} taskscope_device_activity;

TASKSCOPE_FUNCTION uint64_t taskscope_device_clock(void) TASKSCOPE_OR(0);
/* Returns 0 if it was not recorded. */
TASKSCOPE_FUNCTION int taskscope_device_report(const taskscope_device_activity* activity) TASKSCOPE_OR(0);

#ifdef __cplusplus
}
#endif

#endif
