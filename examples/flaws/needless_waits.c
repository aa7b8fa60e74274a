/* Flaw: a taskwait after every sweep, although each block depends only on its own past. With one block more than there
 * are threads, all but one of them idle for half of each sweep.
 * Mended: no taskwait. */
#include <omp.h>

#include "work.h"

static char blocks[1024];

static void relax(int block) {
#pragma omp task depend(inout : blocks[block % 1024])
    sleep_for(8000);
}

int main(int argc, char** argv) {
    const int mended = is_mended(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int sweep = 0; sweep < 24; sweep++) {
        for (int block = 0; block <= omp_get_num_threads(); block++) relax(block);
        if (!mended) {
#pragma omp taskwait
        }
    }
    return 0;
}
