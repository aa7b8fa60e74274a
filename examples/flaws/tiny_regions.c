/* Flaw: each short row is a parallel loop of its own, which costs more to start than it has work.
 * Mended: the loop over the rows is the parallel one. */
#include "work.h"

enum { kRows = 60000, kColumns = 32 };

static volatile double sums[kRows / 1000][kColumns * 8];

static void update(int row, int column) { sums[row / 1000][column * 8] += row; }

int main(int argc, char** argv) {
    if (is_mended(argc, argv)) {
#pragma omp parallel for schedule(static, 1000)
        for (int row = 0; row < kRows; row++) {
            for (int column = 0; column < kColumns; column++) update(row, column);
        }
        return 0;
    }
    for (int row = 0; row < kRows; row++) {
#pragma omp parallel for
        for (int column = 0; column < kColumns; column++) update(row, column);
    }
    return 0;
}
