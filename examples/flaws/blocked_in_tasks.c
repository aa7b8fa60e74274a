/* Flaw: each task waits for its input before it computes, and its core has nothing to do meanwhile.
 * Mended: the input was read ahead. */
#include "work.h"

enum { kTasks = 60 };

static void filter(int mended) {
#pragma omp task
    {
        if (!mended) sleep_for(5000);
        const double until = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + 5000;
        while (microseconds_on(CLOCK_THREAD_CPUTIME_ID) < until) {
            for (volatile int step = 0; step < 10000; step = step + 1) {
            }
        }
    }
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < kTasks; i++) filter(mended);
    return 0;
}
