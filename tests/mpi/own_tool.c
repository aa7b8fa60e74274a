/* A program with a PMPI tool of its own. */
#include <mpi.h>
#include <stdio.h>

static int barriers;

int MPI_Barrier(MPI_Comm communicator) {
    ++barriers;
    return PMPI_Barrier(communicator);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 3; ++i) MPI_Barrier(MPI_COMM_WORLD);
    printf("%d\n", barriers);
    return MPI_Finalize();
}
