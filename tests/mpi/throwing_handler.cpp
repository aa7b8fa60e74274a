// An MPI error handler that throws, as those of several C++ frameworks do. Ten messages follow the error.
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>
#include <cstdio>

static void throw_code(MPI_Comm* /*comm*/, int* code, ...) { throw int{*code}; }  // NOLINT(cert-dcl50-cpp)

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_create_errhandler(throw_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    try {
        MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    } catch (int) {
        std::puts("caught");
    }
    for (int value = 0; value < 10; ++value) {
        rank == 0 ? MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD)
                  : MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
