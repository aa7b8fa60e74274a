/* Parallel loops of each kind, one program for each argument. test_loops.py finds their lines by the marks. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "work.h"

static volatile int sink;
static volatile int sixteen = 16;

static void even(int i) { sleep_for(5000 + 0 * i); }
static void skewed(int i) { sleep_for(i < 4 ? 40000 : 100); }

static inline __attribute__((always_inline)) void inlined_for_each(int count, void (*body)(int)) {
#pragma omp parallel for
    for (int i = 0; i < count; i++) body(i);
}

__attribute__((noinline)) void called_for_each(int count, void (*body)(int)) {
    /* Its frame has no fixed size. */
    volatile char scratch[count];
    scratch[0] = 0;
#pragma omp parallel for
    for (int i = 0; i < count; i++) body(i);
    sink = scratch[0] == 0;
}

__attribute__((noinline)) void plain_for_each(int count, void (*body)(int)) {
#pragma omp parallel for
    for (int i = 0; i < count; i++) body(i);
    sink = 0;
}

static void inlined_helper(void) {
    inlined_for_each(sixteen, even);   /* inlined_helper even */
    inlined_for_each(sixteen, skewed); /* inlined_helper skewed */
}

static void called_helper(void) {
    called_for_each(sixteen, even);   /* called_helper even */
    called_for_each(sixteen, skewed); /* called_helper skewed */
    sink = 1;
}

static void plain_helper(void) {
    plain_for_each(sixteen, even);   /* plain_helper even */
    plain_for_each(sixteen, skewed); /* plain_helper skewed */
    sink = 2;
}

static void schedules(void) {
    long sum = 0;
    omp_set_schedule(omp_sched_guided, 5);
    for (int step = 0; step < 3; step++) {
#pragma omp parallel reduction(+ : sum)
        {
#pragma omp for schedule(dynamic, 7) nowait
            for (int i = 100; i > 0; i -= 3) sum += i;
#pragma omp for schedule(runtime) nowait
            for (unsigned long long i = 0; i < (unsigned long long)sixteen; i++) sum += (long)i;
#pragma omp for schedule(dynamic, 2) ordered
            for (int i = 0; i < 9; i++) sum += i;
        }
#pragma omp parallel for schedule(guided, 3)
        for (int i = 0; i < 50; i++) sink = i;
    }
    printf("%ld\n", sum);
}

static void single_nowait(void) {
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
#pragma omp single nowait
        sink = step;
#pragma omp for
        for (int i = 0; i < 16; i++) even(i);
    }
}

static volatile int first_row = 1;
static volatile long last_row = 16;

// Bounds that are not constants put more instructions between the two.
static void single_nowait_rows(void) {
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
#pragma omp single nowait
        sink = step;
#pragma omp for
        for (long i = 0; i < (last_row - first_row + 1) * first_row; i++) even((int)i);
    }
}

static void single(void) {
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
#pragma omp single
        sleep_for(50000);
#pragma omp for
        for (int i = 0; i < 16; i++) even(i);
    }
}

static void sections(void) {
#pragma omp parallel sections
    {
#pragma omp section
        sleep_for(300000);
#pragma omp section
        sleep_for(300001);
    }
}

static void teams(void) {
#pragma omp teams distribute num_teams(2)
    for (int i = 0; i < 4; i++) sleep_for(50000);
}

static void many(void) {
    long sum = 0;
#pragma omp parallel reduction(+ : sum)
    for (int step = 0; step < 20000; step++) {
#pragma omp for schedule(dynamic, 2)
        for (int i = 0; i < 6; i++) sum += i;
#pragma omp for schedule(guided)
        for (int i = 0; i < 11; i++) sum += i;
    }
    for (int step = 0; step < 10000; step++) {
#pragma omp parallel for schedule(dynamic, 3)
        for (int i = 0; i < 5; i++) {
#pragma omp critical
            sum++;
        }
    }
    printf("%ld\n", sum);
}

#define PROGRAM(name) \
    { #name, name }

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } programs[] = {PROGRAM(inlined_helper), PROGRAM(called_helper),
                    PROGRAM(plain_helper),   PROGRAM(schedules),
                    PROGRAM(single_nowait),  PROGRAM(single_nowait_rows),
                    PROGRAM(single),         PROGRAM(sections),
                    PROGRAM(teams),          PROGRAM(many)};
    for (size_t i = 0; argc > 1 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) != 0) continue;
        programs[i].run();
        return 0;
    }
    return 2;
}
