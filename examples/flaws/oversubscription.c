/* Flaw: every thread is bound to the same core, as by a careless job script.
 * Mended: the threads stay where the runtime put them. */
#define _GNU_SOURCE
#include <sched.h>

#include "work.h"

static void solve(void) {
#pragma omp task
    compute_for(4000);
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
#pragma omp parallel
    {
        if (!mended) sched_setaffinity(0, sizeof one_core, &one_core);
#pragma omp single
        for (int i = 0; i < 100; i++) solve();
    }
    return 0;
}
