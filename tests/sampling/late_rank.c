/* Both ranks do the same work, and then the last does more while the first waits. */
#include <mpi.h>

#include "work.h"

static inline __attribute__((always_inline)) void spin(double microseconds, int steps) {
    for (const double until = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + microseconds;
         microseconds_on(CLOCK_THREAD_CPUTIME_ID) < until;) {
        for (volatile int step = 0; step < steps; step = step + 1) {
        }
    }
}

__attribute__((noinline)) void common(void) { spin(100000, 50000); }
__attribute__((noinline)) void refine(void) { spin(400000, 60000); }

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    common();
    if (rank == 1) refine();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
