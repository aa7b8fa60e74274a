/* Two ranks. In most modes rank 0 is late by a step, and rank 1 waits for it in one of MPI's many ways and then works a
 * step itself. */
#include <mpi.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD

/* NOLINTNEXTLINE(readability-redundant-declaration): it makes the symbol weak, and MPI 3 does not declare it */
int MPI_Comm_idup_with_info(MPI_Comm, MPI_Info, MPI_Comm*, MPI_Request*) __attribute__((weak));

enum { kStepMs = 400, kTag = 7, kLarge = 1 << 20 };

static int rank, peer, mine, both[2];
static const int ones[] = {1, 1}, places[] = {0, 1};
static char large[2][kLarge];
static MPI_Comm pair;
static MPI_Win window;

static void work(long milliseconds) { nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL); }

static void neighbours(void) { MPI_Neighbor_allgather(&mine, 1, MPI_INT, both, 1, MPI_INT, pair); }
static void scan(void) { MPI_Scan(&mine, both, 1, MPI_INT, MPI_SUM, pair); }
static void allgatherv(void) { MPI_Allgatherv(&mine, 1, MPI_INT, both, ones, places, MPI_INT, pair); }
static void scatterv(void) { MPI_Scatterv(both, ones, places, MPI_INT, &mine, 1, MPI_INT, 0, pair); }
static void alltoallv(void) { MPI_Alltoallv(ones, ones, places, MPI_INT, both, ones, places, MPI_INT, pair); }

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows neither these requests nor MPI_Test */
static void iexscan(void) {
    MPI_Request request;
    MPI_Iexscan(&mine, both, 1, MPI_INT, MPI_SUM, pair, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Request post(void) {
    MPI_Request request;
    if (rank == 0) MPI_Isend(&mine, 1, MPI_INT, peer, kTag, pair, &request);
    if (rank != 0) MPI_Irecv(&mine, 1, MPI_INT, peer, kTag, pair, &request);
    return request;
}

static void napping_poll(void) {
    MPI_Request request = post();
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) work(1);
}

/* As on a busy virtual machine: waking is dear, and once it comes very late. */
static void restless_poll(void) {
    MPI_Request request = post();
    for (int done = 0, naps = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
        work(++naps == 150 ? 40 : 1);
        for (const double until = MPI_Wtime() + 80e-6; MPI_Wtime() < until;) {
        }
    }
}

static void get_status(void) {
    MPI_Request request = post();
    for (int done = 0; !done;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Its message is received before an earlier one with the same tag on the parent. */
static void duplicate(void) {
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0) {
        MPI_Send(&mine, 1, MPI_INT, peer, kTag, WORLD);
        work(kStepMs);
        MPI_Send(&mine, 1, MPI_INT, peer, kTag, copy);
    } else {
        MPI_Recv(&mine, 1, MPI_INT, peer, kTag, copy, MPI_STATUS_IGNORE);
        MPI_Recv(&mine, 1, MPI_INT, peer, kTag, WORLD, MPI_STATUS_IGNORE);
    }
}

static void halo(void) {
    for (int round = 0; round < 20; ++round) {
#pragma omp parallel num_threads(2)
        work(rank == 0 ? 50 : 10);
        MPI_Request request;
        MPI_Irecv(large[0], kLarge, MPI_BYTE, peer, kTag, pair, &request);
        MPI_Send(large[1], kLarge, MPI_BYTE, peer, kTag, pair);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void detach(void) {
    static char room[2 * kLarge];
    void* address = NULL;
    if (rank == 0) {
        MPI_Recv(large[0], kLarge, MPI_BYTE, peer, kTag, pair, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(large[0], kLarge, MPI_BYTE, peer, kTag, pair);
    MPI_Buffer_detach(&address, &mine);
}

static void window_test(void) {
    MPI_Group all;
    MPI_Group other;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &peer, &other);
    if (rank == 0) {
        MPI_Win_start(other, 0, window);
        MPI_Put(&mine, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
        return;
    }
    MPI_Win_post(other, 0, window);
    for (int done = 0; !done;) MPI_Win_test(window, &done);
}

static void flush_local(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window);
    MPI_Get(&mine, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
    MPI_Win_flush_local(peer, window);
    MPI_Win_unlock(peer, window);
}

static void truncated(void) {
    MPI_Comm_set_errhandler(pair, MPI_ERRORS_RETURN);
    for (int count = 2; count > 0; --count) {
        if (rank == 0) MPI_Send(both, count, MPI_INT, peer, kTag, pair);
        if (rank == 0 && count == 2) work(kStepMs);
        if (rank != 0) MPI_Recv(&mine, 1, MPI_INT, peer, kTag, pair, MPI_STATUS_IGNORE);
    }
}

static void file(void) {
    MPI_File shared;
    MPI_Datatype strided;
    MPI_Type_vector(512, 1, 2, MPI_BYTE, &strided);
    MPI_Type_commit(&strided);
    MPI_File_open(WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &shared);
    MPI_File_set_view(shared, rank, MPI_BYTE, strided, "native", MPI_INFO_NULL);
    MPI_File_write_all(shared, large[0], 512, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&shared);
}

static void deadlock(void) { MPI_Recv(&mine, 1, MPI_INT, peer, kTag, pair, MPI_STATUS_IGNORE); }

static void compute(void) {
#pragma omp parallel num_threads(2)
    for (volatile long i = 0; i < 500000000; ++i) {
    }
    MPI_Barrier(pair);
}

static void chatter(void) {
    for (int i = 0; i < 300; ++i) MPI_Barrier(pair);
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
        int step_ms;
    } modes[] = {{"neighbours", neighbours, kStepMs},
                 {"scan", scan, kStepMs},
                 {"allgatherv", allgatherv, kStepMs},
                 {"scatterv", scatterv, kStepMs},
                 {"alltoallv", alltoallv, kStepMs},
                 {"iexscan", iexscan, kStepMs},
                 {"napping-poll", napping_poll, kStepMs},
                 {"restless-poll", restless_poll, kStepMs},
                 {"get-status", get_status, kStepMs},
                 {"detach", detach, kStepMs},
                 {"window-test", window_test, kStepMs},
                 {"flush-local", flush_local, 0},
                 {"duplicate", duplicate, 0},
                 {"truncated", truncated, 0},
                 {"file", file, 0},
                 {"halo", halo, 0},
                 {"deadlock", deadlock, 0},
                 {"chatter", chatter, 0},
                 {"compute", compute, 0}};
    int level = 0;
    int* exposed = NULL;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &pair);
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, &exposed, &window);
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; ++i) {
        if (strcmp(argv[1], modes[i].name) != 0) continue;
        if (rank == 0) work(modes[i].step_ms);
        modes[i].run();
        if (rank != 0) work(modes[i].step_ms);
    }
    MPI_Win_free(&window);
    return MPI_Finalize();
}
