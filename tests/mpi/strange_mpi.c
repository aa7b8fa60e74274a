/* An MPI whose handles are like no other's, and a program on it. A wrapper that touched them would crash. */
#include <stdio.h>

int MPI_Init(int* argc, char*** argv);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l);

#ifdef AS_LIBRARY
int PMPI_Comm_rank(long communicator) { return (int)communicator; }
int MPI_Init(int* argc, char*** argv) { return argc != NULL && argv != NULL ? 0 : 1; }
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l) {
    return printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k, l) > 0 ? 0 : 1;
}
#else
int main(int argc, char** argv) {
    return MPI_Init(&argc, &argv) + MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 1L << 40);
}
#endif
