/* A plugin that uses OpenMP and BLAS while it is loaded, from a thread of the team too. */
#include <stdio.h>

__attribute__((weak)) double cblas_ddot(int n, const double* x, int x_step, const double* y, int y_step);

long sum(void) {
    long total = 0;
#pragma omp parallel num_threads(4)
    {
#pragma omp for reduction(+ : total)
        for (int i = 1; i <= 100; i++) total += i;
#pragma omp task
        {
            const double one = 1;
            if (cblas_ddot) cblas_ddot(1, &one, 1, &one, 1);
        }
    }
    return total;
}

#ifdef EARLY
__attribute__((constructor)) static void sum_early(void) { printf("%ld\n", sum()); }
#endif
