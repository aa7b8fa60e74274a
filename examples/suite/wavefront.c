/* Each cell needs the one above it and the one to its left. Main kernel: cell. */
#include "suite.h"

enum { kSide = 12 };

static char grid[kSide + 1][kSide + 1];

static void cell(int i, int j, double speedup) {
#pragma omp task depend(in : grid[i - 1][j], grid[i][j - 1]) depend(out : grid[i][j])
    sleep_for(5000 / speedup);
}

int main(int argc, char** argv) {
    const double speedup = speedup_from(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int i = 1; i <= kSide; i++) {
        for (int j = 1; j <= kSide; j++) cell(i, j, speedup);
    }
    return 0;
}
