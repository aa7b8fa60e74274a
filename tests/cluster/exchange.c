/* Ranks pass a token round a ring, and the last one dawdles:  exchange ROUNDS
 * After ten rounds rank 0 creates the file `running`, so that a test knows when to interfere. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kDawdleNs = 10000000, kRoundsBeforeMark = 10 };

int main(int argc, char** argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long rounds = strtol(argv[1], NULL, 10);
    for (long round = 0; round < rounds; ++round) {
        if (rank == ranks - 1) nanosleep(&(struct timespec){0, kDawdleNs}, NULL);
        int token = rank;
        MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        FILE* mark = rank == 0 && round == kRoundsBeforeMark ? fopen("running", "w") : NULL;
        if (mark != NULL && fclose(mark) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
    return 0;
}
