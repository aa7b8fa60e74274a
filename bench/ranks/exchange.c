/* Two ranks, or one with itself, swap 8 bytes with some work in between:  exchange ROUNDS WORK_STEPS. Prints
 * nanoseconds per round. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const long rounds = strtol(argv[1], NULL, 10);
    const long steps = strtol(argv[2], NULL, 10);
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int peer = ranks - 1 - rank;
    double own = 1;
    double other = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (long round = 0; round < rounds; ++round) {
        for (long step = 0; step < steps; ++step) own = own * 0.999 + other * 0.001;
        MPI_Sendrecv(&own, 1, MPI_DOUBLE, peer, 0, &other, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0) printf("%f\n", (MPI_Wtime() - start) * 1e9 / (double)rounds);
    return MPI_Finalize();
}
