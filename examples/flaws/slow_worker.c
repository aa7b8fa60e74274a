/* Flaw: thread 1 runs everything at a third of the speed, as on a core that it shares with another job.
 * Mended: all threads are equally fast. */
#include <omp.h>

#include "work.h"

static void solve(int mended) {
#pragma omp task
    sleep_for(omp_get_thread_num() == 1 && !mended ? 45000 : 15000);
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 120; i++) solve(mended);
    return 0;
}
