/* Each mode uses MPI in one way. Every rank prints how many messages and bytes it sent, by its own count. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(3)))

/* NOLINTNEXTLINE(readability-redundant-declaration): it makes the symbol weak, and MPI 3 does not declare it */
int MPI_Sendrecv_c(const void*, MPI_Count, MPI_Datatype, int, int, void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm,
                   MPI_Status*) __attribute__((weak));

enum { kMany = 40, kThreads = 3, kRoundsPerThread = 50 };

static int rank, ranks, next, previous;
static atomic_long messages, bytes;
static int outgoing[1 << 16], incoming[1 << 16];

static void pause_ms(long milliseconds) { nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL); }

static int counted(int integers) {
    ++messages;
    bytes += integers * (long)sizeof(int);
    return integers;
}

static void blocking(void) {
    static char room[4096];
    MPI_Request request;
    MPI_Status status;
    MPI_Buffer_attach(room, sizeof room);
    int (*const sends[])(const void*, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Bsend, MPI_Ssend,
                                                                                MPI_Rsend};
    for (int i = 0; i < 4; ++i) {
        MPI_Irecv(incoming, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Barrier(WORLD);
        sends[i](outgoing, counted(i + 1), MPI_INT, next, i, WORLD);
        MPI_Wait(&request, &status);
        CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == i);
    }
    MPI_Sendrecv(outgoing, counted(1 << 16), MPI_INT, next, 5, incoming, 1 << 16, MPI_INT, previous, 5, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(incoming, counted(0), MPI_INT, next, 6, previous, 6, WORLD, &status);
    MPI_Sendrecv(outgoing, 1, MPI_INT, MPI_PROC_NULL, 0, incoming, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    MPI_Datatype strided;
    MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(outgoing, counted(6) / 6, strided, rank, 7, incoming, 6, MPI_INT, rank, 7, WORLD, &status);
    MPI_Type_free(&strided);
    /* As a binding does that is built for several versions of MPI. */
    if (MPI_Sendrecv_c != NULL) {
        MPI_Sendrecv_c(outgoing, counted(9), MPI_INT, next, 5, incoming, 9, MPI_INT, previous, 5, WORLD, &status);
        CHECK(status.MPI_SOURCE == previous);
    }
}

static void complete(int way, MPI_Request* requests) {
    int indexes[2 * kMany];
    int found = 0;
    int flag = 0;
    if (way == 0) MPI_Waitall(2 * kMany, requests, MPI_STATUSES_IGNORE);
    while (way == 1 && found != MPI_UNDEFINED) MPI_Waitany(2 * kMany, requests, &found, MPI_STATUS_IGNORE);
    while (way == 2 && found != MPI_UNDEFINED) MPI_Waitsome(2 * kMany, requests, &found, indexes, MPI_STATUSES_IGNORE);
    while (way == 3 && !flag) MPI_Testall(2 * kMany, requests, &flag, MPI_STATUSES_IGNORE);
    while (way == 4 && !(flag && found == MPI_UNDEFINED))
        MPI_Testany(2 * kMany, requests, &found, &flag, MPI_STATUS_IGNORE);
    while (way == 5 && found != MPI_UNDEFINED) MPI_Testsome(2 * kMany, requests, &found, indexes, MPI_STATUSES_IGNORE);
    for (int i = 0; way == 6 && i < 2 * kMany; i += flag) MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE);
}

static void non_blocking(void) {
    MPI_Request requests[2 * kMany];
    for (int way = 0; way < 7; ++way) {
        for (int i = 0; i < kMany; ++i) {
            MPI_Irecv(incoming + i * kMany, kMany, MPI_INT, i % 2 ? previous : MPI_ANY_SOURCE, 10, WORLD, &requests[i]);
            (i % 3 ? MPI_Isend : MPI_Issend)(outgoing, counted(i), MPI_INT, next, 10, WORLD, &requests[kMany + i]);
        }
        complete(way, requests);
    }
    MPI_Recv_init(incoming, 8, MPI_INT, MPI_ANY_SOURCE, 11, WORLD, &requests[0]);
    MPI_Send_init(outgoing, 8, MPI_INT, next, 11, WORLD, &requests[1]);
    for (int round = 0; round < 5; ++round) {
        counted(8);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
    MPI_Irecv(incoming, 1, MPI_INT, previous, 999, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void probes(void) {
    MPI_Request requests[5];
    MPI_Message message;
    int flag = 0;
    for (int i = 0; i < 4; ++i) MPI_Isend(outgoing, counted(3), MPI_INT, next, 20, WORLD, &requests[i]);
    MPI_Probe(previous, 20, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(incoming, 3, MPI_INT, previous, 20, WORLD, MPI_STATUS_IGNORE);
    while (!flag) MPI_Iprobe(MPI_ANY_SOURCE, 20, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(incoming, 3, MPI_INT, previous, 20, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous, 20, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(incoming, 3, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (flag = 0; !flag;) MPI_Improbe(previous, 20, WORLD, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(incoming, 3, MPI_INT, &message, &requests[4]);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
}

static void point_to_point(void) {
    blocking();
    non_blocking();
    probes();
}

static void pass_on(MPI_Comm communicator, int integers) {
    int own = 0;
    int size = 0;
    MPI_Comm_rank(communicator, &own);
    MPI_Comm_size(communicator, &size);
    MPI_Sendrecv(outgoing, counted(integers), MPI_INT, (own + 1) % size, 0, incoming, integers, MPI_INT, MPI_ANY_SOURCE,
                 0, communicator, MPI_STATUS_IGNORE);
}

/* On four ranks, rank r sends 4 bytes to r - 1, 40 + 400 to r + 2, 4,000 to r ^ 1, and 40,000 + 8 + 8 to r + 1. */
static void communicators(void) {
    MPI_Comm reversed, half, inter, copy, grouped, late;
    MPI_Group group;
    MPI_Request request;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    pass_on(reversed, 1);
    MPI_Comm_free(&reversed);
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    pass_on(half, 10);
    MPI_Comm_group(half, &group);
    MPI_Comm_create_group(half, group, 3, &grouped);
    pass_on(grouped, 100);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 9, &inter);
    MPI_Sendrecv(outgoing, counted(1000), MPI_INT, rank / 2, 0, incoming, 1000, MPI_INT, rank / 2, 0, inter,
                 MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, &copy);
    pass_on(copy, 10000);
    MPI_Comm_idup(WORLD, &late, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pass_on(late, 2);
    pass_on(WORLD, 2);
}

/* Twelve of them. */
static void collectives(void) {
    int counts[64], places[64];
    for (int i = 0; i < ranks; ++i) counts[i] = 1, places[i] = i;
    MPI_Request requests[2];
    MPI_Barrier(WORLD);
    MPI_Bcast(outgoing, 4, MPI_INT, 1, WORLD);
    MPI_Reduce(outgoing, incoming, 4, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(outgoing, incoming, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(outgoing, 1, MPI_INT, incoming, 1, MPI_INT, 0, WORLD);
    MPI_Scatterv(outgoing, counts, places, MPI_INT, incoming, 1, MPI_INT, 0, WORLD);
    MPI_Allgather(outgoing, 1, MPI_INT, incoming, 1, MPI_INT, WORLD);
    MPI_Alltoallv(outgoing, counts, places, MPI_INT, incoming, counts, places, MPI_INT, WORLD);
    MPI_Scan(outgoing, incoming, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(outgoing, incoming, 1, MPI_INT, MPI_SUM, WORLD);
    if (rank == 0) pause_ms(300);
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Iallreduce(outgoing, incoming, 4, MPI_INT, MPI_SUM, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void* exchange(void* tag) {
    for (int round = 0; round < kRoundsPerThread; ++round) {
        int value = 0;
        MPI_Request requests[2];
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, *(int*)tag, WORLD, &requests[0]);
        MPI_Isend(outgoing, counted(1), MPI_INT, next, *(int*)tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void* finish_request(void* request) {
    return MPI_Wait(request, MPI_STATUS_IGNORE) == MPI_SUCCESS ? NULL : request;
}

static void threads(void) {
    pthread_t ids[kThreads];
    int tags[kThreads] = {0, 1, 2};
    for (int i = 0; i < kThreads; ++i) pthread_create(&ids[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < kThreads; ++i) pthread_join(ids[i], NULL);
    MPI_Request request;
    MPI_Irecv(incoming, 1, MPI_INT, previous, 30, WORLD, &request);
    pthread_create(&ids[0], NULL, finish_request, &request);
    MPI_Send(outgoing, counted(1), MPI_INT, next, 30, WORLD);
    pthread_join(ids[0], NULL);
}

/* Rank 1 waits for rank 0 three times: in MPI_Probe, on MPI_Test, and for the first of two messages with one tag. */
static void hidden_waits(void) {
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        for (int tag = 0; tag < 3; ++tag) {
            if (tag == 2) MPI_Send(outgoing, counted(1), MPI_INT, 1, tag, copy);
            pause_ms(200);
            MPI_Send(outgoing, counted(1), MPI_INT, 1, tag, WORLD);
        }
        return;
    }
    MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(incoming, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(incoming, 1, MPI_INT, 0, 1, WORLD, &request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Recv(incoming, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(incoming, 1, MPI_INT, 0, 2, copy, MPI_STATUS_IGNORE);
}

static void with_tasks(void) {
    for (int round = 0; round < 5; ++round) {
#pragma omp parallel num_threads(2)
#pragma omp single
        for (int i = 0; i < 4; ++i) {
#pragma omp task
            pause_ms(rank == 0 ? 40 : 2);
        }
        pass_on(WORLD, 1);
    }
}

static void ring(void) {
    for (int round = 0; round < 200; ++round) pass_on(WORLD, 1);
}

static void never_received(void) {
    if (rank == 0) MPI_Send(outgoing, counted(1), MPI_INT, 1, 77, WORLD);
    pass_on(WORLD, 1);
}

static void dies(void) {
    ring();
    MPI_Barrier(WORLD);
    pause_ms(400);
    if (rank == 1) (void)raise(SIGKILL);
    MPI_Barrier(WORLD);
}

static void errors(void) {
    MPI_Comm own;
    MPI_Comm_dup(WORLD, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(outgoing, 1, MPI_INT, ranks, 0, own) != MPI_SUCCESS);
    CHECK(MPI_Send(outgoing, 1, MPI_DATATYPE_NULL, 0, 0, own) != MPI_SUCCESS);
    pass_on(own, 1);
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } modes[] = {{"point-to-point", point_to_point},
                 {"communicators", communicators},
                 {"collectives", collectives},
                 {"threads", threads},
                 {"hidden-waits", hidden_waits},
                 {"with-tasks", with_tasks},
                 {"ring", ring},
                 {"never-received", never_received},
                 {"dies", dies},
                 {"errors", errors}};
    CHECK(argc == 2);
    const int wanted = strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    int level = 0;
    MPI_Init_thread(&argc, &argv, wanted, &level);
    CHECK(level >= wanted);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; ++i) {
        if (strcmp(argv[1], modes[i].name) == 0) modes[i].run();
    }
    char line[64];
    (void)snprintf(line, sizeof line, "%d %ld %ld\n", rank, (long)messages, (long)bytes);
    (void)fputs(line, stdout);
    return MPI_Finalize();
}
