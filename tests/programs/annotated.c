/* Uses the C API directly: `annotated NAME THREADS PAIRS`. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <taskscope/runtime.h>

#include "work.h"

static const char* name;
static long pair_count;

static void* record_pairs(void* unused) {
    const taskscope_name region = taskscope_intern(name);
    errno = 1234;
    for (long i = 0; i < pair_count; i++) {
        taskscope_region_begin(region);
        taskscope_region_end();
    }
    if (errno != 1234) abort();
    return unused;
}

static void run_task(const char* kernel, int64_t flops) {
    const taskscope_task task = taskscope_task_submit(taskscope_intern(kernel), TASKSCOPE_TASK_EXPLICIT);
    taskscope_task_access(1, TASKSCOPE_ACCESS_WRITE);
    taskscope_task_set(TASKSCOPE_ATTRIBUTE_FLOPS, flops);
    taskscope_task_set(TASKSCOPE_ATTRIBUTE_SEQUENCE, 3);
    taskscope_task_begin(task);
    /* Longer than a record's time delta can hold. */
    sleep_for(20000);
    taskscope_task_end();
}

int main(int argc, char** argv) {
    if (argc != 4) return 2;
    name = argv[1];
    pair_count = strtol(argv[3], NULL, 10);
    for (long threads = strtol(argv[2], NULL, 10); threads > 0; threads--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, record_pairs, NULL) != 0) return 1;
        pthread_join(thread, NULL);
    }
    run_task("set-up", 1);
    taskscope_region_begin(taskscope_intern("solve"));
    const double start_us = microseconds_on(CLOCK_MONOTONIC_RAW);
    for (int i = 0; i < 3; i++) {
        run_task(name, 1000);
        taskscope_counter(taskscope_intern("residual"), 1.0 / (1 << i));
    }
    printf("%d %.0f\n", taskscope_recording(), (microseconds_on(CLOCK_MONOTONIC_RAW) - start_us) * 1e3);
    taskscope_region_end();
    return 0;
}
