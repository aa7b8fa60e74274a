/* Programs whose time on each worker count is known: scaling CASE [SIZE]. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

/* Each further worker makes one of the two kernels slower by half. */
static void inflating(int size) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < size; i++) {
#pragma omp task
        sleep_for(2000 + 2000 * omp_get_num_threads());
#pragma omp task
        sleep_for(2000);
    }
}

static void even(int size) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 16; i++) {
#pragma omp task
        sleep_for(1000.0 * size);
    }
}

static void computing(int size) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < size; i++) {
#pragma omp task
        compute_for(2000);
    }
}

static void iterations(int size) {
#pragma omp parallel for
    for (int i = 0; i < size; i++) sleep_for(40000);
}

/* The first half of the iterations has three times the work of the second. */
static void skewed(int size) {
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < size; i++) sleep_for(i < size / 2 ? 9000 : 3000);
}

static void master(int size) {
#pragma omp parallel
    {
#pragma omp master
        sleep_for(200000);
#pragma omp barrier
#pragma omp for
        for (int i = 0; i < size; i++) sleep_for(10000);
    }
}

int main(int argc, char** argv) {
    const int size = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 16;
    if (argc < 2 || size <= 0) return fputs("the size must be positive\n", stderr) < 0 ? 1 : 3;
    if (strcmp(argv[1], "inflating") == 0) inflating(size);
    if (strcmp(argv[1], "even") == 0) even(size);
    if (strcmp(argv[1], "computing") == 0) computing(size);
    if (strcmp(argv[1], "iterations") == 0) iterations(size);
    if (strcmp(argv[1], "skewed") == 0) skewed(size);
    if (strcmp(argv[1], "master") == 0) master(size);
    printf("%d threads\n", omp_get_max_threads());
    return 0;
}
