/* How a communication library, or an adapter for one, tells taskscope of messages between processes.
 *
 * Ranks are those of the whole job. A communicator is any number that its members agree on and that no other has.
 * The n-th send from one rank to another, with one communicator and tag, is matched with the n-th such receive, in
 * order of posting. Inside a call, a request counts as posted when the call began, and as waited for until it ends. */
#ifndef TASKSCOPE_MESSAGES_H
#define TASKSCOPE_MESSAGES_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Declares that this process's messages are recorded from here on. */
TASKSCOPE_FUNCTION void taskscope_rank(uint32_t rank, uint32_t ranks) TASKSCOPE_OR_NOTHING;

/* ---- Calls: they do not nest ---- */

typedef enum taskscope_call {
    TASKSCOPE_CALL_COMMUNICATES = 0,
    TASKSCOPE_CALL_JOINS = 1 /* starts or ends the job, as MPI_Init and MPI_Finalize do */
} taskscope_call;

/* `ago_ns` dates a record back, though never before the thread's last one: a row of polls becomes a call only once it
 * is known to be one. */
TASKSCOPE_FUNCTION void taskscope_blocked_begin(taskscope_name name, taskscope_call kind, uint64_t ago_ns)
    TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_blocked_end(uint64_t ago_ns) TASKSCOPE_OR_NOTHING;

/* These two say more of the current call: where the program made it, as a name from taskscope_intern_code; and whom it
 * is about to wait for, which is shown if it never returns. Either of `peer` and `tag` is negative for "any". */
TASKSCOPE_FUNCTION void taskscope_blocked_at(taskscope_name site) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_blocked_on(int32_t peer, int32_t tag) TASKSCOPE_OR_NOTHING;

/* ---- Requests ---- */

/* Never used twice in a process. 0 stands for a request that is posted and completed by the current call. */
typedef uint64_t taskscope_request;

typedef struct taskscope_envelope {
    uint64_t communicator;
    int64_t tag;
    uint64_t bytes;
    int32_t peer; /* negative: a process outside the job */
} taskscope_envelope;

TASKSCOPE_FUNCTION void taskscope_send(taskscope_request request, const taskscope_envelope* envelope)
    TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_receive_post(taskscope_request request) TASKSCOPE_OR_NOTHING;
/* Completes a receive, whose envelope is known only now. */
TASKSCOPE_FUNCTION void taskscope_receive(taskscope_request request, const taskscope_envelope* envelope)
    TASKSCOPE_OR_NOTHING;
/* The current call waited for this message, which the thread receives later. */
TASKSCOPE_FUNCTION void taskscope_probe(const taskscope_envelope* envelope) TASKSCOPE_OR_NOTHING;

/* Who cannot leave a collective before whom has entered it. */
typedef enum taskscope_pattern {
    TASKSCOPE_PATTERN_UNKNOWN = 0,
    TASKSCOPE_PATTERN_ALL_TO_ALL = 1,
    TASKSCOPE_PATTERN_FROM_ROOT = 2,
    TASKSCOPE_PATTERN_TO_ROOT = 3,
    TASKSCOPE_PATTERN_PREFIX = 4, /* each waits for those before it; `root` is its own place in that order */
    TASKSCOPE_PATTERN_LISTED = 5  /* this rank waits for those that taskscope_collective_sources names */
} taskscope_pattern;

/* `sequence` counts the communicator's collectives from 0. `root` is negative if there is none. */
TASKSCOPE_FUNCTION void taskscope_collective(taskscope_request request, uint64_t communicator, uint64_t sequence,
                                             uint32_t members, taskscope_pattern pattern, int32_t root)
    TASKSCOPE_OR_NOTHING;

/* Of the collective that this thread recorded last. Only the first TASKSCOPE_MAX_SOURCES are kept. */
#define TASKSCOPE_MAX_SOURCES 64
TASKSCOPE_FUNCTION void taskscope_collective_sources(const int32_t* ranks, uint32_t count) TASKSCOPE_OR_NOTHING;

/* Completes a send or a collective, from any thread. For a request that is complete already, it says that the current
 * call waited for it. */
TASKSCOPE_FUNCTION void taskscope_request_done(taskscope_request request) TASKSCOPE_OR_NOTHING;

/* For task runtimes. The task that this thread has released (taskscope_task_release) since it completed the request
 * held the request's data, so the message is an edge between tasks. Requests that share one task name the same `data`,
 * and only the last of them releases it. */
TASKSCOPE_FUNCTION void taskscope_request_released(taskscope_request request, uint64_t data) TASKSCOPE_OR_NOTHING;

/* The same for a runtime that names the control task itself: it is that of the send or receive which this thread
 * recorded last. A send's task depends on the producer. Consumers depend on a receive's task, which the thread then
 * releases. */
TASKSCOPE_FUNCTION void taskscope_message_task(taskscope_task task) TASKSCOPE_OR_NOTHING;
/* For a runtime that learns of a task only when a message comes: the task counts as submitted when and where `origin`
 * was, if that is earlier. */
TASKSCOPE_FUNCTION void taskscope_task_submitted_with(taskscope_task task, taskscope_task origin) TASKSCOPE_OR_NOTHING;

#ifdef __cplusplus
}
#endif

#endif
