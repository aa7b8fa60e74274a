/* Flaw: every core has a worker, and each task's dgemm starts threads of its own.
 * Mended: OpenBLAS is held to one thread. */
#define _GNU_SOURCE
#include <cblas.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include "work.h"

/* OpenBLAS's threads spin for their first tenth of a second even in the mended run, which must be much longer. */
enum { kSize = 600, kTasks = 40, kRepeats = 3 };

static void multiply(const double* a, double* c) {
#pragma omp task
    for (int i = 0; i < kRepeats; i++)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, 1, a, kSize, a, kSize, 0, c, kSize);
}

/* OMP_PROC_BIND would bind the main thread before OpenBLAS has counted the cores. */
static void take_own_core(void) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    const int own = omp_get_thread_num() % CPU_COUNT(&cores);
    for (int core = 0, rank = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &cores) && rank++ != own) CPU_CLR(core, &cores);
    }
#pragma omp barrier
    sched_setaffinity(0, sizeof cores, &cores);
}

int main(int argc, char** argv) {
    if (is_mended(argc, argv)) openblas_set_num_threads(1);
    const size_t cells = (size_t)kSize * kSize;
    double* matrices = calloc((kTasks + 1) * cells, sizeof(double));
    if (matrices == NULL) return 1;
#pragma omp parallel
    {
        take_own_core();
#pragma omp single
        for (int i = 1; i <= kTasks; i++) multiply(matrices, matrices + i * cells);
    }
    free(matrices);
    return 0;
}
