/* Flaw: a chain of long panel tasks leaves too little to do beside it.
 * Mended: each panel is split in two halves that run at once. */
#include <omp.h>

#include "work.h"

enum { kSteps = 24 };

static char halves[kSteps + 1][2];

static void panel(int step, int half, double microseconds) {
#pragma omp task depend(in : halves[step][0], halves[step][1]) depend(out : halves[step + 1][half])
    sleep_for(microseconds);
}

static void update(int step) {
#pragma omp task depend(in : halves[step][0], halves[step][1])
    sleep_for(8000);
}

int main(int argc, char** argv) {
    const int pieces = is_mended(argc, argv) ? 2 : 1;
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < kSteps; step++) {
        for (int half = 0; half < pieces; half++) panel(step, half, 16000.0 / pieces);
        for (int i = 2; i < omp_get_num_threads(); i++) update(step);
    }
    return 0;
}
