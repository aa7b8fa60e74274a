/* A PMPI tool, as a user might preload: it counts a few calls, and prints the counts at the end. */
#include <mpi.h>
#include <stdio.h>

static long sends, waits, reductions;

int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    sends++;
    return PMPI_Send(data, count, type, to, tag, comm);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
    waits++;
    return PMPI_Wait(request, status);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    reductions++;
    return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Finalize(void) {
    /* On stdout, these could land in the middle of what another rank prints. */
    (void)fprintf(stderr, "counted MPI_Send %ld\ncounted MPI_Wait %ld\ncounted MPI_Allreduce %ld\n", sends, waits,
                  reductions);
    return PMPI_Finalize();
}
