/* Flaw: in each round one task takes six times as long as its siblings, and the round waits for it.
 * Mended: all take the same time. */
#include "work.h"

enum { kRounds = 4, kTasks = 24 };

static void smooth(double microseconds) {
#pragma omp task
    sleep_for(microseconds);
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < kRounds; round++) {
        for (int i = 0; i < kTasks; i++) smooth(i == kTasks / 2 && !mended ? 150000 : 25000);
#pragma omp taskwait
    }
    return 0;
}
