/* How an adapter tells taskscope what the threads of a program without a task runtime do. They become its workers.
 * Once a runtime has described itself, these calls record nothing, and what they did record is ignored. */
#ifndef TASKSCOPE_THREADS_H
#define TASKSCOPE_THREADS_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* The calls below count only from a thread that has made this one, which does nothing the second time. `birth` is what
 * its creator gave to taskscope_thread_signal, or 0. Returns 0 if the thread is not followed. */
TASKSCOPE_FUNCTION int taskscope_thread_follow(uint64_t birth) TASKSCOPE_OR(0);
/* Whether the calling thread has recorded anything, so that a further record needs no memory from malloc. */
TASKSCOPE_FUNCTION int taskscope_thread_has_records(void) TASKSCOPE_OR(0);

typedef enum taskscope_signal {
    TASKSCOPE_SIGNAL_CREATE = 0, /* the object is a number that no other creation has */
    TASKSCOPE_SIGNAL_ONE = 1,
    TASKSCOPE_SIGNAL_ALL = 2
} taskscope_signal;

/* Call it before any other thread can notice. */
TASKSCOPE_FUNCTION void taskscope_thread_signal(taskscope_signal kind, uint64_t object) TASKSCOPE_OR_NOTHING;

typedef enum taskscope_block {
    TASKSCOPE_BLOCK_SIGNAL = 3, /* until another thread signals the object */
    TASKSCOPE_BLOCK_JOIN = 4,   /* the object is a pthread_t */
    TASKSCOPE_BLOCK_BARRIER = 5,
    TASKSCOPE_BLOCK_OUTSIDE = 6, /* for input, a child process or a time limit */
    TASKSCOPE_BLOCK_SPIN = 7,    /* one turn of a loop that yields; turns in a row are one wait */
    TASKSCOPE_BLOCK_NONE = 8     /* it turned out to be work */
} taskscope_block;

/* The second takes what the first returned, unless that is 0. Its kind says what the wait turned out to be. A wait too
 * short for the thread to have slept leaves no record. */
TASKSCOPE_FUNCTION uint64_t taskscope_thread_block(taskscope_block kind, uint64_t object) TASKSCOPE_OR(0);
TASKSCOPE_FUNCTION void taskscope_thread_unblock(taskscope_block kind, uint64_t object, uint64_t begun)
    TASKSCOPE_OR_NOTHING;
/* Whether a wait of that kind which ended now would leave a record. */
TASKSCOPE_FUNCTION int taskscope_thread_blocked_long(taskscope_block kind, uint64_t begun) TASKSCOPE_OR(0);

#ifdef __cplusplus
}
#endif

#endif
