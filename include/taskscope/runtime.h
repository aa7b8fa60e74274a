/* How a task runtime, or an adapter for one, tells taskscope what it does.
 *
 * Each thread has a stack. Tasks, runtime operations, waits and states are pushed by their begin call and popped by
 * their end call; the task on top is the one executing. A thread's own code sits at the bottom, unless the thread is
 * a dedicated worker. The smallest useful adapter calls submit, begin and end, and nothing else. */
#ifndef TASKSCOPE_RUNTIME_H
#define TASKSCOPE_RUNTIME_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* ---- Descriptions ---- */

/* Names a kernel. Any argument may be null. Without a text, the name comes from the debug information of `function`
 * and of `site`, a return address in the code that created the task. */
TASKSCOPE_FUNCTION taskscope_name taskscope_intern_code(const char* text, const void* function, const void* site)
    TASKSCOPE_OR(0);

typedef enum taskscope_policy {
    TASKSCOPE_POLICY_FIFO = 0,       /* one queue, in order of readiness */
    TASKSCOPE_POLICY_STEAL_FIFO = 1, /* a queue per worker, oldest first */
    TASKSCOPE_POLICY_STEAL_LIFO = 2  /* a queue per worker: the owner takes the newest, thieves the oldest */
} taskscope_policy;

typedef enum taskscope_runtime_flag {
    TASKSCOPE_RUNTIME_PRIORITIES = 1,       /* the scheduler honours task priorities */
    TASKSCOPE_RUNTIME_CHILDREN_ONLY = 2,    /* a task that waits for its children runs nothing but them meanwhile */
    TASKSCOPE_RUNTIME_LIMIT_PER_WORKER = 4, /* inline_limit counts one worker's queue, not ready tasks / workers */
    TASKSCOPE_RUNTIME_REPORTS_SLEEP = 8,  /* workers report TASKSCOPE_STATE_SLEEPING; else idle time counts as sleep */
    TASKSCOPE_RUNTIME_SUBMITS_UNSEEN = 16 /* a task is submitted only as it begins: when and by whom means nothing */
} taskscope_runtime_flag;

typedef struct taskscope_runtime_info {
    uint32_t size; /* sizeof(taskscope_runtime_info) */
    uint32_t policy;
    uint32_t flags;
    uint32_t inline_limit; /* past this many ready tasks per worker a creator runs the new task itself; 0: never */
    const char* name;
    const char* version;
    const char* scheduler;
} taskscope_runtime_info;

TASKSCOPE_FUNCTION void taskscope_runtime_describe(const taskscope_runtime_info* info) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_memory_node(uint32_t node, const char* name) TASKSCOPE_OR_NOTHING;
/* Something the user should know to read this trace rightly, such as what could not be observed. */
TASKSCOPE_FUNCTION void taskscope_warn(const char* text) TASKSCOPE_OR_NOTHING;
/* Tasks depend on each other in ways that are not reported, so whatever needs the graph is "unavailable, because ...".
 */
TASKSCOPE_FUNCTION void taskscope_edges_unobserved(const char* because) TASKSCOPE_OR_NOTHING;

/* ---- Workers ---- */

typedef struct taskscope_worker_info {
    uint32_t size; /* sizeof(taskscope_worker_info) */
    uint32_t id;
    uint32_t memory_node;
    uint32_t dedicated; /* non-zero if the thread runs no code of the program outside tasks */
    const char* name;
    const char* kind; /* workers of one kind can run the same tasks: "cpu", "cuda", "opencl", ... */
    uint64_t device;  /* its number among the devices of its kind */
} taskscope_worker_info;

/* Optional: the calling thread starts to set up the driver of this worker, and will then call taskscope_worker_begin.
 */
TASKSCOPE_FUNCTION void taskscope_driver_begin(const taskscope_worker_info* info) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_worker_begin(const taskscope_worker_info* info) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_worker_end(void) TASKSCOPE_OR_NOTHING;

typedef enum taskscope_state {
    TASKSCOPE_STATE_SLEEPING = 0,
    TASKSCOPE_STATE_FETCHING = 1, /* held up by the input data of its next task */
    TASKSCOPE_STATE_ASSISTING = 2 /* executing its share of a task that another worker leads */
} taskscope_state;

TASKSCOPE_FUNCTION void taskscope_state_begin(taskscope_state state) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_state_end(void) TASKSCOPE_OR_NOTHING;

/* Brackets the runtime's own work, which then counts as overhead and not as the calling task's. */
TASKSCOPE_FUNCTION void taskscope_runtime_enter(void) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_runtime_leave(void) TASKSCOPE_OR_NOTHING;

/* ---- Tasks ---- */

/* One kind, or-ed with any flags. */
typedef enum taskscope_submit {
    TASKSCOPE_TASK_EXPLICIT = 0, /* a task of the program */
    TASKSCOPE_TASK_CONTROL = 1,  /* has no body: it only orders other tasks */
    TASKSCOPE_TASK_PROBE = 2,    /* a control task that waits for its accesses, and that no later access waits for */
    TASKSCOPE_TASK_HELPER = 3,   /* has a body, which belongs to the runtime */
    TASKSCOPE_TASK_TEAM = 4,     /* a parallel region; its parts are the members */
    TASKSCOPE_TASK_BATCH = 5,    /* several explicit tasks created at once; its parts are those tasks */
    TASKSCOPE_TASK_CALLBACK = 6, /* the program's code, run at once by the calling thread before or after a task */

    TASKSCOPE_SUBMIT_ENTERS_RUNTIME = 8, /* also does taskscope_runtime_enter, at no further cost */
    TASKSCOPE_SUBMIT_UNDEFERRED = 16,    /* the creator continues only when the task is done */
    TASKSCOPE_SUBMIT_DETACHED = 32,      /* done only after taskscope_task_release */
    TASKSCOPE_SUBMIT_SIBLING_DATA = 64   /* accesses order it among its parent's children only */
} taskscope_submit;

/* Call it before any other thread can see the task. */
TASKSCOPE_FUNCTION taskscope_task taskscope_task_submit(taskscope_name kernel, uint32_t kind_and_flags) TASKSCOPE_OR(0);

typedef enum taskscope_access {
    TASKSCOPE_ACCESS_READ = 0,
    TASKSCOPE_ACCESS_WRITE = 1,   /* whether it also reads is not known */
    TASKSCOPE_ACCESS_COMMUTE = 2, /* neighbours run in any order, one at a time */
    TASKSCOPE_ACCESS_REDUCE = 3,
    TASKSCOPE_ACCESS_INOUTSET = 4,
    TASKSCOPE_ACCESS_COMBINE = 5,   /* merges the results of the reduction before it */
    TASKSCOPE_ACCESS_UNORDERED = 6, /* uses the data, and implies no dependency */
    /* These say more than WRITE and UNORDERED do, so that the bytes read and written are known. */
    TASKSCOPE_ACCESS_OVERWRITE = 7, /* writes, and does not read */
    TASKSCOPE_ACCESS_UPDATE = 8,    /* reads and writes */
    TASKSCOPE_ACCESS_UNORDERED_READ = 9,
    TASKSCOPE_ACCESS_UNORDERED_OVERWRITE = 10,
    TASKSCOPE_ACCESS_UNORDERED_UPDATE = 11,
    TASKSCOPE_ACCESS_EVERYTHING = 12 /* writes all data, whatever is named: OpenMP's omp_all_memory */
} taskscope_access;

typedef enum taskscope_attribute {
    TASKSCOPE_ATTRIBUTE_PRIORITY = 0,
    TASKSCOPE_ATTRIBUTE_ITERATION = 1,
    TASKSCOPE_ATTRIBUTE_SEQUENCE = 2,
    TASKSCOPE_ATTRIBUTE_FLOPS = 3,
    TASKSCOPE_ATTRIBUTE_WORKER = 4, /* only the worker with this id may run it */
    TASKSCOPE_ATTRIBUTE_PARENT = 5  /* the task whose work it is part of, if that is not the one that submits it */
} taskscope_attribute;

/* These two describe the task that this thread submitted last. `data` is any number that identifies the data. */
TASKSCOPE_FUNCTION void taskscope_task_access(uint64_t data, taskscope_access mode) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_task_set(taskscope_attribute attribute, int64_t value) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_data_size(uint64_t data, uint64_t bytes) TASKSCOPE_OR_NOTHING;

TASKSCOPE_FUNCTION void taskscope_task_ready(taskscope_task task) TASKSCOPE_OR_NOTHING;
/* The task enters that worker's own queue. It leaves when it starts, on whichever worker. */
TASKSCOPE_FUNCTION void taskscope_task_queued(taskscope_task task, uint32_t worker) TASKSCOPE_OR_NOTHING;
/* The task is dropped without having started. It still orders the tasks before it and after it. */
TASKSCOPE_FUNCTION void taskscope_task_cancel(taskscope_task task) TASKSCOPE_OR_NOTHING;
/* For a runtime that drops tasks without saying which: those that never start were cancelled. */
TASKSCOPE_FUNCTION void taskscope_cancel_unstarted(void) TASKSCOPE_OR_NOTHING;
/* Starts a task, or resumes a suspended one on any thread. */
TASKSCOPE_FUNCTION void taskscope_task_begin(taskscope_task task) TASKSCOPE_OR_NOTHING;
/* Creates and starts one part of a team or a batch. */
TASKSCOPE_FUNCTION taskscope_task taskscope_part_begin(taskscope_task whole) TASKSCOPE_OR(0);
TASKSCOPE_FUNCTION void taskscope_task_suspend(void) TASKSCOPE_OR_NOTHING;
/* Ends the innermost task, and whatever is still open above it. */
TASKSCOPE_FUNCTION void taskscope_task_end(void) TASKSCOPE_OR_NOTHING;
/* For a task that runs on the calling worker's device while its thread goes on: launch takes the place of begin, and
 * complete, from the same thread, that of end. Such tasks may overlap, and complete in any order. */
TASKSCOPE_FUNCTION void taskscope_task_launch(taskscope_task task) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_task_complete(taskscope_task task) TASKSCOPE_OR_NOTHING;
/* The task is not done before this moment: a detach event, or the release of acquired data. */
TASKSCOPE_FUNCTION void taskscope_task_release(taskscope_task task) TASKSCOPE_OR_NOTHING;
/* What the calling team member does until its next barrier cannot be shared out: an OpenMP `single`. */
TASKSCOPE_FUNCTION void taskscope_task_alone(void) TASKSCOPE_OR_NOTHING;

/* ---- Declared dependencies ---- */

TASKSCOPE_FUNCTION void taskscope_task_depends(taskscope_task task, taskscope_task predecessor) TASKSCOPE_OR_NOTHING;

/* Tags stand for tasks that may not exist yet, or that run many times. A dependency holds for every task that
 * carries the tag until the tag is forgotten, and refers to the last carrier of the other tag that ended before.
 * Each `space` (0 to 255) is a separate set of tags. */
typedef enum taskscope_edge {
    TASKSCOPE_EDGE_START = 0, /* may not start before */
    TASKSCOPE_EDGE_END = 1    /* is not done before */
} taskscope_edge;

TASKSCOPE_FUNCTION void taskscope_task_tag(taskscope_task task, uint32_t space, uint64_t tag) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_tag_depends(uint32_t space, uint64_t tag, uint64_t predecessor, taskscope_edge edge)
    TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_tag_forget(uint32_t space, uint64_t tag) TASKSCOPE_OR_NOTHING;

/* ---- Waits ---- */

typedef enum taskscope_wait {
    TASKSCOPE_WAIT_ALL = 0,      /* every task submitted so far */
    TASKSCOPE_WAIT_CHILDREN = 1, /* the direct children of the calling task */
    TASKSCOPE_WAIT_GROUP = 2,    /* all descendants created since the matching taskscope_group_begin */
    TASKSCOPE_WAIT_BARRIER = 3,  /* the whole team and its tasks */
    TASKSCOPE_WAIT_TASKS = 4,    /* what the taskscope_wait_for functions name */
    TASKSCOPE_WAIT_TEAM = 5,     /* the team that the calling task submitted last */
    TASKSCOPE_WAIT_THROTTLE = 6  /* until few enough tasks are unfinished */
} taskscope_wait;

/* A wait inside a wait is part of the outer one. */
TASKSCOPE_FUNCTION void taskscope_wait_begin(taskscope_wait kind) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_wait_for_task(taskscope_task task) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_wait_for_tag(uint32_t space, uint64_t tag) TASKSCOPE_OR_NOTHING;
/* Every task submitted so far with this TASKSCOPE_ATTRIBUTE_SEQUENCE. */
TASKSCOPE_FUNCTION void taskscope_wait_for_sequence(int64_t sequence) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_wait_end(void) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_group_begin(void) TASKSCOPE_OR_NOTHING;

/* ---- Short calls to libraries ---- */

typedef struct taskscope_problem {
    uint32_t sizes[3];
    uint64_t flops; /* or TASKSCOPE_UNKNOWN_FLOPS */
    uint64_t bytes;
} taskscope_problem;

/* As taskscope_region_begin_sized, for a call of a few microseconds at most, inside which nothing is recorded. After a
 * thread's first thousand of one name they are folded: counted exactly, and timed by a sample. Call the second function
 * only if the first returns non-zero. */
TASKSCOPE_FUNCTION int taskscope_short_call_begin(taskscope_name name, const taskscope_problem* problem)
    TASKSCOPE_OR(0);
TASKSCOPE_FUNCTION void taskscope_short_call_end(void) TASKSCOPE_OR_NOTHING;

/* The innermost call has failed, so it claims no flops and no bytes. These come before its end; the second also where
 * taskscope_short_call_begin, with the same arguments, returned 0. */
TASKSCOPE_FUNCTION void taskscope_region_failed(taskscope_name name) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_short_call_failed(taskscope_name name, const taskscope_problem* problem)
    TASKSCOPE_OR_NOTHING;

/* ---- Transfers between memory nodes ---- */

/* `id` pairs the two calls, which may come from different threads; it is free again after the end. */
TASKSCOPE_FUNCTION void taskscope_transfer_begin(uint64_t id, uint64_t data, uint32_t from_node, uint32_t to_node,
                                                 uint64_t bytes) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_transfer_end(uint64_t id) TASKSCOPE_OR_NOTHING;

#ifdef __cplusplus
}
#endif

#endif
