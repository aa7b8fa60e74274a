/* Task graphs of extreme shapes: `shapes SHAPE COUNT`.
 *
 *     flat       independent tasks            deep    one chain
 *     wide       readers of one datum         names   up to a million kernels, through the runtime API
 *     recursive  a binary tree with waits     flood   COUNT seconds of 20 million events each; prints the memory held
 *     phases     as wide, in a parallel region for every 10,000 tasks
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <taskscope/runtime.h>

#include "work.h"

static int datum;

static void work(void) {
    for (volatile int i = 0; i < 200; i++) {
    }
}

/* An even count gives exactly that many tasks. */
static void split(long count) {
    work();
    if (count < 2) return;
    const long left = (count - 2) / 4 * 2;
#pragma omp task
    split(left);
#pragma omp task
    split(count - 2 - left);
#pragma omp taskwait
}

static void submit(const char* shape, long count) {
    const int flat = strcmp(shape, "flat") == 0;
    const int deep = strcmp(shape, "deep") == 0;
    for (long i = 0; i < count; i++) {
        // NOLINTBEGIN(bugprone-branch-clone): the clauses differ
        if (flat) {
#pragma omp task
            work();
        } else if (deep || i == 0 || i == count - 1) {
#pragma omp task depend(inout : datum)
            work();
        } else {
#pragma omp task depend(in : datum)
            work();
        }
        // NOLINTEND(bugprone-branch-clone)
    }
}

static void run_in_phases(long count) {
    enum { kTasksPerPhase = 10000 };
    for (; count > 0; count -= kTasksPerPhase) {
#pragma omp parallel
#pragma omp single
        submit("wide", count < kTasksPerPhase ? count : kTasksPerPhase);
    }
}

static void name_each(long count) {
    for (long i = 0; i < count; i++) {
        char name[32];
        if (snprintf(name, sizeof name, "kernel %ld", i % 1000000) < 0) return;
        const taskscope_task task = taskscope_task_submit(taskscope_intern(name), TASKSCOPE_TASK_EXPLICIT);
        taskscope_task_ready(task);
        taskscope_task_begin(task);
        taskscope_task_end();
    }
}

static void flood(long seconds) {
    enum { kPairsPerMillisecond = 10000 };
    const taskscope_name name = taskscope_intern("pair");
    const double start_us = microseconds_on(CLOCK_MONOTONIC);
    for (long ms = 1; ms <= 1000 * seconds; ms++) {
        for (int i = 0; i < kPairsPerMillisecond; i++) {
            taskscope_region_begin(name);
            taskscope_region_end();
        }
        while (microseconds_on(CLOCK_MONOTONIC) < start_us + 1e3 * (double)ms) {
        }
        struct rusage usage;
        if (ms % (500 * seconds) == 0 && getrusage(RUSAGE_SELF, &usage) == 0) printf("%ld ", usage.ru_maxrss);
    }
    printf("%.3f\n", (microseconds_on(CLOCK_MONOTONIC) - start_us) / 1e6);
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "names") == 0) {
        name_each(count);
    } else if (strcmp(argv[1], "flood") == 0) {
        flood(count);
    } else if (strcmp(argv[1], "phases") == 0) {
        run_in_phases(count);
    } else {
#pragma omp parallel
#pragma omp single
        strcmp(argv[1], "recursive") == 0 ? split(count) : submit(argv[1], count);
    }
    return 0;
}
