/* MPI, OpenMP and BLAS in one program. */
#include <cblas.h>
#include <lapacke.h>
#include <mpi.h>
#include <stdio.h>

enum { kSide = 48, kTiles = 6 };

static double tiles[kTiles][kSide * kSide];

int main(int count, char** words) {
    int rank = 0;
    int level = 0;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < kSide; i++) tiles[0][i * (kSide + 1)] = 4 + rank;
    LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', kSide, tiles[0], kSide);
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 1; i < kTiles; i++) {
#pragma omp task depend(in : tiles[i - 1][0]) depend(out : tiles[i][0])
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, tiles[i - 1], kSide, tiles[0],
                    kSide, 0, tiles[i], kSide);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(tiles[0], kSide, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(tiles[kTiles - 1], kSide, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double sum = cblas_dasum(kSide, tiles[0], 1);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%.6f\n", sum);
    return MPI_Finalize();
}
