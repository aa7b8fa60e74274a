/* Flaw: the set-up lowers the number of threads and never raises it again, so the main loop has a team of one.
 * Mended: it is put back. */
#include <omp.h>

#include "work.h"

enum { kRows = 64 };

int main(int argc, char** argv) {
    const int threads = omp_get_max_threads();
#pragma omp parallel for
    for (int row = 0; row < kRows; row++) sleep_for(1000);
    omp_set_num_threads(1);
    if (is_mended(argc, argv)) omp_set_num_threads(threads);
#pragma omp parallel for
    for (int row = 0; row < kRows; row++) sleep_for(5000);
    return 0;
}
