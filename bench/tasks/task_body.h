/* PROGRAM TASKS MICROSECONDS runs that many tasks of that length, and prints the nanoseconds per task. */
#ifndef BENCH_TASK_BODY_H
#define BENCH_TASK_BODY_H

#include <stdio.h>
#include <stdlib.h>

#include "work.h"

static long task_count;
static double task_us;

static inline void read_arguments(int argc, char** argv) {
    if (argc != 3) exit(2);
    task_count = strtol(argv[1], NULL, 10);
    task_us = strtod(argv[2], NULL);
}

/* Spinning on the clock makes the body equally long in every run, so only what happens between bodies can differ. */
static inline void task_body(void) {
    if (task_us == 0) return;
    const double until = microseconds_on(CLOCK_MONOTONIC) + task_us;
    while (microseconds_on(CLOCK_MONOTONIC) < until) {
    }
}

static inline void print_since(double start_us) {
    printf("%.2f\n", (microseconds_on(CLOCK_MONOTONIC) - start_us) * 1e3 / (double)task_count);
}

#endif
