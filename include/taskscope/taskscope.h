/* What a program can add to its own trace: named regions and counters.
 *
 * Every function is thread-safe, keeps errno, and does nothing unless the program runs under `taskscope run`.
 * Link with -ltaskscope. Runtimes and their adapters use <taskscope/runtime.h>. */
#ifndef TASKSCOPE_TASKSCOPE_H
#define TASKSCOPE_TASKSCOPE_H

#include <stdint.h>

#define TASKSCOPE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* An interned name. It stays valid for the life of the process and of its forks; 0 is "unnamed". */
typedef uint32_t taskscope_name;

/* Non-zero if this process is being recorded. */
TASKSCOPE_API int taskscope_recording(void);

/* Equal texts give equal names. The text is copied, and cut at 1,024 bytes. A process has room for 131,071 names;
 * further ones are 0, and the trace says so. */
TASKSCOPE_API taskscope_name taskscope_intern(const char* text);

/* Regions nest on each thread: an end closes the innermost open one. */
TASKSCOPE_API void taskscope_region_begin(taskscope_name name);
TASKSCOPE_API void taskscope_region_end(void);

/* The counter has this value from now on. */
TASKSCOPE_API void taskscope_counter(taskscope_name name, double value);

#ifdef __cplusplus
}
#endif

#endif
