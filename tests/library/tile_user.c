/* Interleaves two sequences of tile_library.h, on tiles of two sizes. */
#include "check.h"
#include "tile_library.h"

static double from[4 * 32 * 32] = {3};
static double to[2][4 * 32 * 32];

int main(void) {
    struct sequence sequences[3];
    plasma_sequence_init(&sequences[0]);
    plasma_sequence_init(&sequences[1]);
#pragma omp parallel
#pragma omp master
    {
        for (int call = 0; call < 3; call++) {
            const int which = call % 2;
            const int side = which == 0 ? 32 : 16;
            plasma_omp_dgemm(111, 0.5, (struct descriptor){from, 4, side}, (struct descriptor){to[which], 4, side},
                             &sequences[which], &sequences[which + 1]);
        }
#pragma omp taskwait
        plasma_pdgetrf((struct descriptor){from, 4, 32});
    }
    CHECK(to[0][0] == 9 && to[1][0] == 4.5 && sequences[0].status == 0 && sequences[1].status == 0);
    CHECK(CORE_dtsmqr(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18) == 171);
    return 0;
}
