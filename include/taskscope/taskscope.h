/* What a program can add to its own trace: regions, counters, sequences and iterations; and the switch.
 *
 * Every function of the library is thread-safe, keeps errno, needs no start call, and works with or without
 * `taskscope run`. An error is a negative errno value. Link with -ltaskscope; or define TASKSCOPE_DISABLE, which turns
 * every call into nothing.
 *
 * A struct that starts with `size` may grow at its end: set that to its sizeof. */
#ifndef TASKSCOPE_TASKSCOPE_H
#define TASKSCOPE_TASKSCOPE_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#define TASKSCOPE_API __attribute__((visibility("default")))

/* Each declaration ends with what the function returns when the library is compiled out. */
#ifdef TASKSCOPE_DISABLE
#pragma GCC system_header
#define TASKSCOPE_FUNCTION static inline __attribute__((always_inline))
#define TASKSCOPE_OR(result) \
    { return result; }       \
    struct taskscope_disabled
#define TASKSCOPE_OR_NOTHING \
    {}                       \
    struct taskscope_disabled
#else
#define TASKSCOPE_FUNCTION TASKSCOPE_API
#define TASKSCOPE_OR(result)
#define TASKSCOPE_OR_NOTHING
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Non-zero if this process is writing a trace, even while profiling is off. */
TASKSCOPE_FUNCTION int taskscope_recording(void) TASKSCOPE_OR(0);

enum { TASKSCOPE_PROFILING_OFF = 0, TASKSCOPE_PROFILING_ON = 1 };

/* Profiling starts on, or off under `run --paused`. While it is off, the trace and the live figures stand still; tools
 * and monitors go on. The setter returns the previous status, or -EINVAL. */
TASKSCOPE_FUNCTION int taskscope_profiling_set(int status) TASKSCOPE_OR(-ENOSYS);
TASKSCOPE_FUNCTION int taskscope_profiling_get(void) TASKSCOPE_OR(TASKSCOPE_PROFILING_OFF);

/* An interned name. It stays valid for the life of the process and of its forks; 0 is "unnamed". */
typedef uint32_t taskscope_name;

/* Equal texts give equal names. The text is copied, and cut at 1,024 bytes. A process has room for 1,048,575 names;
 * further ones are 0, and the trace says so. */
TASKSCOPE_FUNCTION taskscope_name taskscope_intern(const char* text) TASKSCOPE_OR(0);

/* Regions nest on each thread: an end closes the innermost open one. */
TASKSCOPE_FUNCTION void taskscope_region_begin(taskscope_name name) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_region_end(void) TASKSCOPE_OR_NOTHING;

/* A region that knows its problem: its sizes (zeros where it has fewer than three), and what it computes and moves.
 * The task around it gains those flops and bytes. End it with taskscope_region_end. */
#define TASKSCOPE_UNKNOWN_FLOPS UINT64_MAX
TASKSCOPE_FUNCTION void taskscope_region_begin_sized(taskscope_name name, uint32_t m, uint32_t n, uint32_t k,
                                                     uint64_t flops, uint64_t bytes) TASKSCOPE_OR_NOTHING;

/* The counter has this value from now on. */
TASKSCOPE_FUNCTION void taskscope_counter(taskscope_name name, double value) TASKSCOPE_OR_NOTHING;

/* The tasks that this thread submits from now on, and their descendants, belong to this sequence or iteration, unless
 * their runtime says otherwise. A negative number ends the mark. */
TASKSCOPE_FUNCTION void taskscope_mark_sequence(int64_t sequence) TASKSCOPE_OR_NOTHING;
TASKSCOPE_FUNCTION void taskscope_mark_iteration(int64_t iteration) TASKSCOPE_OR_NOTHING;

/* Unique in the process. 0 means "not recorded", and is accepted wherever a task is. */
typedef uint64_t taskscope_task;

#ifndef TASKSCOPE_DISABLE
/* While nothing listens, a region is a load and a branch in the caller. Only the library writes this. */
TASKSCOPE_API extern int taskscope_listening;

static inline void taskscope_region_begin_inline(taskscope_name name) {
    if (__atomic_load_n(&taskscope_listening, __ATOMIC_RELAXED) != 0) taskscope_region_begin(name);
}
static inline void taskscope_region_end_inline(void) {
    if (__atomic_load_n(&taskscope_listening, __ATOMIC_RELAXED) != 0) taskscope_region_end();
}
#define taskscope_region_begin(...) taskscope_region_begin_inline(__VA_ARGS__)
#define taskscope_region_end() taskscope_region_end_inline()
#endif

#ifdef __cplusplus
}
#endif

#endif
