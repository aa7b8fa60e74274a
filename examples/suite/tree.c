/* Divide and conquer, as in a merge sort: two halves, a taskwait, then a merge. Main kernel: leaf. */
#include "suite.h"

static double speedup;

static void leaf(void) {
#pragma omp task
    sleep_for(8000 / speedup);
}

static void node(int depth) {
#pragma omp task
    {
        for (int half = 0; half < 2; half++) {
            if (depth == 1) {
                leaf();
            } else {
                node(depth - 1);
            }
        }
#pragma omp taskwait
        sleep_for(1500.0 * depth);
    }
}

int main(int argc, char** argv) {
    speedup = speedup_from(argc, argv);
#pragma omp parallel
#pragma omp single
    node(6);
    return 0;
}
