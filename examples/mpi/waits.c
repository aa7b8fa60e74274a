/* Four ways for ranks to wait for each other, and one way not to:
 *
 *     mpirun -np 2 taskscope run -- ./waits late-sender | late-receiver | rank-imbalance | collective-waits | mended
 *
 * Work is sleep, so the picture is the same on any number of cores. */
#include <mpi.h>
#include <string.h>
#include <time.h>

enum { kRounds = 20, kWorkMs = 30, kTag = 7, kLarge = 1 << 20 };

static char buffer[kLarge];

static void work(int milliseconds) { nanosleep(&(struct timespec){0, milliseconds * 1000000L}, NULL); }

static void send_or_receive(int rank, int ranks, int bytes) {
    if (rank > 0) MPI_Recv(buffer, bytes, MPI_BYTE, 0, kTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int other = 1; rank == 0 && other < ranks; ++other)
        MPI_Send(buffer, bytes, MPI_BYTE, other, kTag, MPI_COMM_WORLD);
}

static void agree(void) {
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char* flaw = argc > 1 ? argv[1] : "late-sender";
    int put_off_ms = 0; /* work that a rank does only after all its messages */
    for (int round = 0; round < kRounds; ++round) {
        if (strcmp(flaw, "late-sender") == 0) {
            if (rank == 0) work(kWorkMs);
            send_or_receive(rank, ranks, 64);
            put_off_ms += rank > 0 ? kWorkMs : 0;
        } else if (strcmp(flaw, "late-receiver") == 0) {
            if (rank > 0) work(kWorkMs);
            send_or_receive(rank, ranks, kLarge);
            put_off_ms += rank == 0 ? kWorkMs : 0;
        } else if (strcmp(flaw, "rank-imbalance") == 0) {
            work(rank == ranks - 1 ? kWorkMs : kWorkMs / 6);
            agree();
        } else if (strcmp(flaw, "collective-waits") == 0) {
            work(rank == round % ranks ? kWorkMs : kWorkMs / 6);
            agree();
        } else {
            work(kWorkMs);
            send_or_receive(rank, ranks, 64);
        }
    }
    work(put_off_ms);
    MPI_Finalize();
    return 0;
}
