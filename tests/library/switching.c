/* Rounds of OpenMP tasks, each with the profiling status that its letter asks for: 0, 1, or - to leave it.
 *
 *     switching LETTERS inside|outside TASKS MICROSECONDS     whether it switches inside the parallel region */
#include <taskscope/taskscope.h>

#include "check.h"
#include "work.h"

static long task_count;
static double microseconds;
static int chain;

static void set_status(char letter) {
    if (letter != '-') CHECK(taskscope_profiling_set(letter - '0') >= 0);
}

static void work(void) {
    taskscope_region_begin(taskscope_intern("work"));
    if (microseconds > 0) sleep_for(microseconds);
    taskscope_region_end();
}

__attribute__((noinline)) static void chained(void) {
#pragma omp task depend(inout : chain)
    work();
}

__attribute__((noinline)) static void loose(void) {
#pragma omp task
    work();
}

static void submit_round(void) {
    for (long i = 0; i < task_count; i++) {
        chained();
        loose();
        if (i % 64 == 63) {
#pragma omp taskwait
        }
    }
#pragma omp taskwait
}

int main(int argc, char** argv) {
    CHECK(argc == 5);
    task_count = strtol(argv[3], NULL, 10);
    microseconds = strtod(argv[4], NULL);
    if (strcmp(argv[2], "inside") == 0) {
#pragma omp parallel
#pragma omp single
        for (const char* letter = argv[1]; *letter != '\0'; letter++) {
            set_status(*letter);
            submit_round();
        }
        return 0;
    }
    for (const char* letter = argv[1]; *letter != '\0'; letter++) {
        set_status(*letter);
#pragma omp parallel
#pragma omp single
        submit_round();
    }
    return 0;
}
