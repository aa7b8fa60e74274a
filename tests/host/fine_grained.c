/* STEPS times, two uneven loops of a few microseconds, each with short BLAS calls. They are parallel regions of their
 * own, or with "barriers" lie in one long region. With "tasks", every 2,000th step also runs a task. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 8, COLUMNS = 64 };
static double rows[ROWS][COLUMNS];
static double ones[COLUMNS];

static void update(void) {
#pragma omp for schedule(static)
    for (int row = 0; row < ROWS; row++) cblas_daxpy(8 * (row + 1), 1, ones, 1, rows[row], 1);
}

static void mix(void) {
#pragma omp for schedule(static)
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < 300 * row; i++) rows[row][0] = rows[row][0] / 2 + rows[row][1];
    }
}

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const long steps = strtol(argv[2], NULL, 10);
    for (int i = 0; i < COLUMNS; i++) ones[i] = 1;
    if (strcmp(argv[1], "barriers") == 0) {
#pragma omp parallel
        for (long step = 0; step < steps; step++) {
            update();
            mix();
        }
    }
    for (long step = 0; strcmp(argv[1], "barriers") != 0 && step < steps; step++) {
#pragma omp parallel
        update();
#pragma omp parallel
        {
            mix();
            if (strcmp(argv[1], "tasks") == 0 && step % 2000 == 0) {
#pragma omp single
#pragma omp task
                rows[0][2]++;
            }
        }
    }
    printf("%.17g\n", cblas_dasum(ROWS * COLUMNS, rows[0], 1));
    return 0;
}
