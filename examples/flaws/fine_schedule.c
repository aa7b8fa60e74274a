/* Flaw: iterations of a few nanoseconds are handed out one by one.
 * Mended: they are handed out ten thousand at a time. */
#include <omp.h>

#include "work.h"

enum { kIterations = 2000000 };

int main(int argc, char** argv) {
    omp_set_schedule(omp_sched_dynamic, is_mended(argc, argv) ? 10000 : 1);
    double sum = 0;
#pragma omp parallel for schedule(monotonic : runtime) reduction(+ : sum)
    for (int i = 0; i < kIterations; i++) sum += 1.0 / (i + 1);
    return sum < 1;
}
