/* The arguments of tasks. A class lays them out as a struct of yours, and its writer fills that struct in, in place in
 * the trace buffer. */
#ifndef TASKSCOPE_PAYLOAD_H
#define TASKSCOPE_PAYLOAD_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

enum { TASKSCOPE_MAX_FIELDS = 64, TASKSCOPE_MAX_CLASSES = 4096, TASKSCOPE_MAX_PAYLOAD_BYTES = 16384 };

typedef enum taskscope_field_type {
    TASKSCOPE_FIELD_SIGNED = 0,   /* of 1, 2, 4 or 8 bytes */
    TASKSCOPE_FIELD_UNSIGNED = 1, /* of 1, 2, 4 or 8 bytes */
    TASKSCOPE_FIELD_REAL = 2,     /* float or double */
    TASKSCOPE_FIELD_TEXT = 3      /* up to a NUL; with `bytes` 0, it may run to the end of the payload */
} taskscope_field_type;

typedef struct taskscope_field {
    const char* name;
    uint32_t type;
    uint32_t offset;
    uint32_t bytes;
} taskscope_field;

/* TASKSCOPE_FIELD(struct tile, row, SIGNED) */
#define TASKSCOPE_FIELD(payload, member, type) \
    { #member, TASKSCOPE_FIELD_##type, offsetof(payload, member), sizeof(((payload*)0)->member) }

/* `payload` is `bytes` of zeros, aligned to 8. The writer must not call taskscope. */
typedef void (*taskscope_payload_writer)(void* payload, size_t bytes, void* data);

typedef struct taskscope_class_info {
    uint32_t size;
    uint32_t payload_bytes;
    const char* name;
    const taskscope_field* fields;
    size_t field_count;
    taskscope_payload_writer write;
} taskscope_class_info;

/* Positive. The negative result of a refused declaration is accepted wherever a class is, and records nothing. */
typedef int32_t taskscope_class;

/* Everything is copied. -EINVAL for a field that lies outside the payload or has no name, type or size that we know;
 * -E2BIG past a limit. */
TASKSCOPE_FUNCTION taskscope_class taskscope_class_declare(const taskscope_class_info* info) TASKSCOPE_OR(-ENOSYS);

/* Call it right after taskscope_task_end, taskscope_task_complete or taskscope_task_release, so that the writer sees
 * final values. The payload takes the class's `payload_bytes`, and `extra_bytes` more for a text that runs to its end.
 * Returns 1 if the writer ran, once; 0 if nothing is being recorded; -E2BIG, which the trace counts; or -EINVAL. */
TASKSCOPE_FUNCTION int taskscope_task_payload(taskscope_class task_class, void* data, size_t extra_bytes)
    TASKSCOPE_OR(0);

/* The same for the task that calls it, whatever its runtime. Of several payloads, a task keeps the last. */
TASKSCOPE_FUNCTION int taskscope_task_annotate(taskscope_class task_class, void* data, size_t extra_bytes)
    TASKSCOPE_OR(0);

#ifdef __cplusplus
}
#endif

#endif
