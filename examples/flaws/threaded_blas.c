/* Flaw: every core has a worker, and each task's dgemm starts threads of its own.
 * Mended: OpenBLAS is held to one thread. */
#include <cblas.h>
#include <stdlib.h>

#include "work.h"

enum { kSize = 600, kTasks = 40 };

static void multiply(const double* a, double* c) {
#pragma omp task
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, 1, a, kSize, a, kSize, 0, c, kSize);
}

int main(int argc, char** argv) {
    if (is_mended(argc, argv)) openblas_set_num_threads(1);
    const size_t cells = (size_t)kSize * kSize;
    double* matrices = calloc((kTasks + 1) * cells, sizeof(double));
    if (matrices == NULL) return 1;
#pragma omp parallel
#pragma omp single
    for (int i = 1; i <= kTasks; i++) multiply(matrices, matrices + i * cells);
    free(matrices);
    return 0;
}
