/* Flaw: the thread that creates the tasks prepares each one's input itself.
 * Mended: it only creates tasks. */
#include "work.h"

static void solve(void) {
#pragma omp task
    sleep_for(6000);
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 200; i++) {
        if (!mended) sleep_for(2500);
        solve();
    }
    return 0;
}
