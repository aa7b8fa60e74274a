/* Flaw: a taskwait after every sweep, although each block depends only on its own past. In each sweep another block
 * needs refining, and all the others wait for it.
 * Mended: no taskwait. */
#include "work.h"

enum { kBlocks = 8 };

static char blocks[kBlocks];

static void relax(int block) {
#pragma omp task depend(inout : blocks[block])
    sleep_for(4000);
}

static void refine(int block) {
#pragma omp task depend(inout : blocks[block])
    sleep_for(16000);
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int sweep = 0; sweep < 3 * kBlocks; sweep++) {
        for (int block = 0; block < kBlocks; block++) (block == sweep % kBlocks ? refine : relax)(block);
        if (!mended) {
#pragma omp taskwait
        }
    }
    return 0;
}
