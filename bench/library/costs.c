/* Prints the thread's CPU nanoseconds for one step of each kind: `costs STEPS`.
 *
 *     two clock reads, an empty loop, a region while profiling is off, a task, a task with a 32-byte payload, a small
 * daxpy */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <taskscope/payload.h>
#include <taskscope/runtime.h>

#include "cycle_counter.h"
#include "work.h"

struct tile {
    int64_t row;
    int64_t column;
    int64_t step;
    double norm;
};

static long step_count;
static volatile uint64_t sink;

static void write_tile(void* payload, size_t bytes, void* data) {
    const long i = *(long*)data;
    *(struct tile*)payload = (struct tile){i % 64, i / 64 % 64, i / 4096, 1.0};
}

#define PRINT_COST(step)                                                                                   \
    do {                                                                                                   \
        const double start_us = microseconds_on(CLOCK_THREAD_CPUTIME_ID);                                  \
        for (long i = 0, count = step_count; i < count; i++) {                                             \
            step;                                                                                          \
            __asm__ volatile("" ::: "memory");                                                             \
        }                                                                                                  \
        printf("%.3f ", (microseconds_on(CLOCK_THREAD_CPUTIME_ID) - start_us) * 1e3 / (double)step_count); \
    } while (0)

static inline void run_task(taskscope_name kernel) {
    taskscope_task_begin(taskscope_task_submit(kernel, TASKSCOPE_TASK_EXPLICIT));
    taskscope_task_end();
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    step_count = strtol(argv[1], NULL, 10);
    const taskscope_name name = taskscope_intern("step");
    const taskscope_field fields[] = {
        TASKSCOPE_FIELD(struct tile, row, SIGNED), TASKSCOPE_FIELD(struct tile, column, SIGNED),
        TASKSCOPE_FIELD(struct tile, step, SIGNED), TASKSCOPE_FIELD(struct tile, norm, REAL)};
    const taskscope_class_info info = {sizeof info, sizeof(struct tile), "tile", fields, 4, write_tile};
    const taskscope_class tiles = taskscope_class_declare(&info);
    const double x[4] = {0};
    double y[4] = {0};

    PRINT_COST((sink = cycle_counter(), sink = cycle_counter()));
    PRINT_COST((void)0);
    taskscope_profiling_set(TASKSCOPE_PROFILING_OFF);
    PRINT_COST((taskscope_region_begin(name), taskscope_region_end()));
    taskscope_profiling_set(TASKSCOPE_PROFILING_ON);
    PRINT_COST(run_task(name));
    PRINT_COST((run_task(name), taskscope_task_payload(tiles, &i, 0)));
    PRINT_COST(cblas_daxpy(4, 2.0, x, 1, y, 1));
    return 0;
}
