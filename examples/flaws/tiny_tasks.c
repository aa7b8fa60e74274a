/* Flaw: one task for every 200 additions.
 * Mended: the same additions in tasks a thousand times as large. */
#include "work.h"

enum { kBlocks = 400000, kBlockSize = 200 };

static void add_blocks(int count) {
#pragma omp task
    {
        double sum = 0;
        for (int i = 0; i < count * kBlockSize; i++) sum += 1.0 / (i + 1);
        volatile double result = sum;
        (void)result;
    }
}

int main(int argc, char** argv) {
    const int grain = is_mended(argc, argv) ? 1000 : 1;
#pragma omp parallel
#pragma omp single
    for (int block = 0; block < kBlocks; block += grain) add_blocks(grain);
    return 0;
}
