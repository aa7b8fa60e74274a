/* How a runtime, or an adapter for one, tells taskscope of the program's locks. A lock is any number that no other
 * has, such as its address. Only a wait that happens is recorded, and holds are timed by a sample. */
#ifndef TASKSCOPE_LOCKS_H
#define TASKSCOPE_LOCKS_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* ---- For a lock that cannot be tried first ---- */

typedef enum taskscope_lock_request {
    TASKSCOPE_LOCK_EXCLUSIVE = 0, /* it waits only if another thread holds or wants the lock */
    TASKSCOPE_LOCK_IN_TURN = 1    /* it may have to wait in any case, as for an OpenMP `ordered` */
} taskscope_lock_request;

/* Before and after taking it. A try that succeeds calls both afterwards. `site` is a return address that names it. */
TASKSCOPE_FUNCTION void taskscope_lock_acquire(uint64_t lock, taskscope_lock_request request) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_lock_acquired(uint64_t lock, const void* site) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_lock_release(uint64_t lock) TASKSCOPE_OR_NOTHING;
/* In place of taskscope_lock_acquired, after a try that failed. */
TASKSCOPE_FUNCTION void taskscope_lock_give_up(uint64_t lock) TASKSCOPE_OR_NOTHING;
/* In place of taskscope_lock_release, where it turns out that other threads were not kept out meanwhile. */
TASKSCOPE_FUNCTION void taskscope_lock_release_shared(uint64_t lock) TASKSCOPE_OR_NOTHING;

/* ---- For a caller that knows when it has to wait ---- */

/* The second takes what the first returned. Nothing may be recorded between them. */
TASKSCOPE_FUNCTION uint64_t taskscope_lock_wait_begin(void) TASKSCOPE_OR(0);
TASKSCOPE_FUNCTION void taskscope_lock_wait_end(uint64_t lock, taskscope_name name, uint64_t begun)
    TASKSCOPE_OR_NOTHING;
/* The holder lets go while another thread waits. */
TASKSCOPE_FUNCTION void taskscope_lock_hand_over(uint64_t lock) TASKSCOPE_OR_NOTHING;

#ifdef __cplusplus
}
#endif

#endif
