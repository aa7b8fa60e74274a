/* Phases of independent tasks, with serial code before each. Main kernel: solve. */
#include "suite.h"

static void solve(double microseconds) {
#pragma omp task
    sleep_for(microseconds);
}

int main(int argc, char** argv) {
    const double speedup = speedup_from(argc, argv);
    for (int phase = 1; phase <= 3; phase++) {
        sleep_for(25000);
#pragma omp parallel
#pragma omp single
        for (int i = 0; i < 16 * phase; i++) solve(6000 / speedup);
    }
    return 0;
}
