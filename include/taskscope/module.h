/* An analysis module: a shared library that is fed a trace, event by event in order of time, and may name and colour
 * its states and add to its summary. It defines taskscope_module_describe, and links to nothing of taskscope's.
 *
 * Structures only ever grow at their end, and start with their size. All calls come from one thread. */
#ifndef TASKSCOPE_MODULE_H
#define TASKSCOPE_MODULE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* More kinds may come: ignore those that you do not know. */
typedef enum taskscope_event_kind {
    TASKSCOPE_EVENT_TASK_SUBMIT = 0,
    TASKSCOPE_EVENT_TASK_BEGIN = 1,
    TASKSCOPE_EVENT_TASK_SUSPEND = 2, /* it waits, calls the runtime, or gives way to another task */
    TASKSCOPE_EVENT_TASK_RESUME = 3,
    TASKSCOPE_EVENT_TASK_END = 4,
    TASKSCOPE_EVENT_REGION_BEGIN = 5, /* the program's regions, library calls, and a foreign trace's states */
    TASKSCOPE_EVENT_REGION_END = 6,
    TASKSCOPE_EVENT_ACTIVITY_BEGIN = 7, /* what else a thread does: "runtime", "fetching", ... */
    TASKSCOPE_EVENT_ACTIVITY_END = 8,
    TASKSCOPE_EVENT_TRANSFER_BEGIN = 9,
    TASKSCOPE_EVENT_TRANSFER_END = 10,
    TASKSCOPE_EVENT_SEND = 11,
    TASKSCOPE_EVENT_RECEIVE = 12,
    TASKSCOPE_EVENT_COUNTER = 13
} taskscope_event_kind;

typedef enum taskscope_value_type {
    TASKSCOPE_VALUE_SIGNED = 0,
    TASKSCOPE_VALUE_UNSIGNED = 1,
    TASKSCOPE_VALUE_REAL = 2,
    TASKSCOPE_VALUE_TEXT = 3
} taskscope_value_type;

typedef struct taskscope_value {
    const char* name;
    uint32_t type;
    union {
        int64_t as_signed;
        uint64_t as_unsigned;
        double as_real;
        const char* as_text;
    } content;
} taskscope_value;

/* `name` and `track` last until the module is finished; all else until handle_event returns. */
typedef struct taskscope_event {
    uint32_t size;
    uint32_t kind;
    int64_t time_ns;     /* from the start of the trace, or of the chosen window */
    int64_t duration_ns; /* of the stretch that begins or ends here; 0 for other events */
    const char* name;    /* of the kernel, region, activity or counter */
    uint32_t process;    /* from 0 */
    int32_t thread;      /* from 0 in its process; -1 if the event has none */
    const char* track;   /* the name of that thread, or of a transfer's link; else "" */
    uint64_t task;       /* from 1 in the whole trace; 0 if the event is about no task */
    uint32_t from;       /* a transfer's memory nodes, or a message's processes */
    uint32_t to;
    uint64_t bytes; /* 0 if unknown */
    double value;   /* of a counter */
    /* With TASK_BEGIN: "priority", "iteration", "sequence" and "flops" where known, then the task's own fields. */
    const taskscope_value* fields;
    size_t field_count;
    /* With TASK_BEGIN: the tasks that it depends on. */
    const uint64_t* predecessors;
    size_t predecessor_count;
} taskscope_event;

/* It lasts until the module is finished. Texts are copied. */
typedef struct taskscope_host taskscope_host;
struct taskscope_host {
    uint32_t size;
    uint32_t processes;
    int64_t duration_ns;
    uint64_t last_task; /* no event's task is above this */
    const char* trace;  /* its path */

    /* Inside handle_event: from now on, all commands show that event's task or region under this name, in this colour
     * ("#rrggbb"). A null leaves either as it is. All states of one name share a colour. */
    void (*name_state)(const taskscope_host* host, const char* name, const char* colour);
    /* These add to the summary. `unit` may be null; "ns" and "bytes" are shown in larger units. */
    void (*add_statistic)(const taskscope_host* host, const char* name, double value, const char* unit);
    void (*add_text)(const taskscope_host* host, const char* text);
    /* Ends the command with this message, once the module has returned. */
    void (*fail)(const taskscope_host* host, const char* message);
};

/* Any entry point may be null. */
typedef struct taskscope_module {
    uint32_t size; /* sizeof(taskscope_module) */
    const char* name;
    const char* description;
    /* `argument` is what follows the colon in --module NAME:ARGUMENT, or "". The result is `state` below. */
    void* (*init)(const taskscope_host* host, const char* argument);
    void (*handle_event)(void* state, const taskscope_host* host, const taskscope_event* event);
    /* After the last event. */
    void (*print_statistics)(void* state, const taskscope_host* host);
    /* Follows every init, also after a failure. */
    void (*finish)(void* state);
} taskscope_module;

__attribute__((visibility("default"))) const taskscope_module* taskscope_module_describe(void);

#ifdef __cplusplus
}
#endif

#endif
