/* How a runtime, or an adapter for one, tells taskscope of the loops that the members of a team share.
 * A thread sums up its loops by name, and records the sums at taskscope_loops_flush. */
#ifndef TASKSCOPE_LOOPS_H
#define TASKSCOPE_LOOPS_H

#include <taskscope/taskscope.h>

#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef enum taskscope_schedule {
    TASKSCOPE_SCHEDULE_UNKNOWN = 0,
    TASKSCOPE_SCHEDULE_STATIC = 1,
    TASKSCOPE_SCHEDULE_DYNAMIC = 2,
    TASKSCOPE_SCHEDULE_GUIDED = 3,
    TASKSCOPE_SCHEDULE_AUTO = 4,
    TASKSCOPE_SCHEDULE_DISTRIBUTE = 5 /* among teams, whose number does not follow that of the workers */
} taskscope_schedule;

#define TASKSCOPE_UNKNOWN_ITERATIONS UINT64_MAX

/* Of the loop that this thread begins next. `chunk` is 0 if none was given. `site`, a return address, may be null;
 * it names the loop if that begins without a name. */
TASKSCOPE_FUNCTION void taskscope_loop_schedule(taskscope_schedule schedule, uint64_t chunk, const void* site)
    TASKSCOPE_OR_NOTHING;
/* Every member brackets its share. `iterations` are those of the whole loop. Without a name, it takes the team's. */
TASKSCOPE_FUNCTION void taskscope_loop_begin(taskscope_name name, uint64_t iterations) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_loop_end(void) TASKSCOPE_OR_NOTHING;
/* For a loop whose start cannot be seen: all else that the team did since its last barrier was this loop.
 * Only the member that started the team calls it. */
TASKSCOPE_FUNCTION void taskscope_loop_passed(taskscope_name name) TASKSCOPE_OR_NOTHING;
/* Before a member meets a barrier, starts a team or ends. */
TASKSCOPE_FUNCTION void taskscope_loops_flush(void) TASKSCOPE_OR_NOTHING;

/* The member asks the runtime for more iterations. Requests are counted, and timed by a sample: call the second
 * function only if the first returns non-zero. */
TASKSCOPE_FUNCTION int taskscope_loop_request_begin(void) TASKSCOPE_OR(0);
TASKSCOPE_FUNCTION void taskscope_loop_request_end(void) TASKSCOPE_OR_NOTHING;

/* Names the place that called the function around `site`. `outer` is that function's return address, or null. Where
 * the function was inlined, the debug information gives the place. */
TASKSCOPE_FUNCTION taskscope_name taskscope_intern_caller(const void* site, const void* outer) TASKSCOPE_OR(0);
/* Right after the team's submission. It tells apart the loops that one function runs for several callers. */
TASKSCOPE_FUNCTION void taskscope_team_caller(taskscope_task team, taskscope_name caller) TASKSCOPE_OR_NOTHING;

#ifdef __cplusplus
}
#endif

#endif
