/* How the processes of `mpirun taskscope summary` talk. It is built once for each MPI, and opened only under a
 * launcher. MPI's default handler ends the job on any error. */
#include <mpi.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { kPieceBytes = 1 << 30, kEagerPolls = 200, kNapNs = 50000 };

/* MPI's own waits spin, which starves the others where there are more processes than cores. */
static void wait_for(int count, MPI_Request* requests) {
    for (int i = 0; i < count; ++i) {
        int done = 0;
        for (int polls = 0; MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; ++polls) {
            if (polls < kEagerPolls) {
                sched_yield();
            } else {
                polls = kEagerPolls;
                nanosleep(&(struct timespec){0, kNapNs}, NULL);
            }
        }
    }
}

void taskscope_team_join(int* member, int* size) {
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, member);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

void taskscope_team_leave(void) { MPI_Finalize(); }

void taskscope_team_swap_sizes(const uint64_t* outgoing, uint64_t* incoming) {
    MPI_Request request;
    MPI_Ialltoall(outgoing, 1, MPI_UINT64_T, incoming, 1, MPI_UINT64_T, MPI_COMM_WORLD, &request);
    wait_for(1, &request);
}

static int piece(uint64_t size, uint64_t done) { return size - done < kPieceBytes ? (int)(size - done) : kPieceBytes; }

void taskscope_team_swap(int size, char* const* outgoing, const uint64_t* outgoing_sizes, char* const* incoming,
                         const uint64_t* incoming_sizes) {
    MPI_Request* requests = malloc(2 * (size_t)size * sizeof(MPI_Request));
    if (requests == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
    int count = 1;
    for (uint64_t done = 0; count > 0; done += kPieceBytes) {
        count = 0;
        for (int peer = 0; peer < size; ++peer) {
            if (incoming_sizes[peer] > done) {
                MPI_Irecv(incoming[peer] + done, piece(incoming_sizes[peer], done), MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                          &requests[count++]);
            }
            if (outgoing_sizes[peer] > done) {
                MPI_Isend(outgoing[peer] + done, piece(outgoing_sizes[peer], done), MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                          &requests[count++]);
            }
        }
        wait_for(count, requests);
    }
    free(requests);
}
