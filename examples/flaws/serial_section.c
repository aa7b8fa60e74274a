/* Flaw: between two parallel loops, one thread assembles the results.
 * Mended: the assembly is a parallel loop too. */
#include "work.h"

enum { kBlocks = 64 };

static void solve(void) {
#pragma omp parallel for
    for (int block = 0; block < kBlocks; block++) sleep_for(8000);
}

static void assemble(int block) {
    (void)block;
    sleep_for(4000);
}

int main(int argc, char** argv) {
    solve();
    if (is_mended(argc, argv)) {
#pragma omp parallel for
        for (int block = 0; block < kBlocks; block++) assemble(block);
    } else {
        for (int block = 0; block < kBlocks; block++) assemble(block);
    }
    solve();
    return 0;
}
