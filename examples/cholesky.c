/* A tiled Cholesky factorization with OpenMP tasks and OpenBLAS.
 *
 *     cholesky [tiles per side] [tile size]
 *
 * The tasks declare which tiles they read and write, and the runtime finds the parallelism. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int tiles;
static int size;
static double* matrix;

static double* tile(int row, int column) { return matrix + ((size_t)row * (row + 1) / 2 + column) * size * size; }

/* Symmetric and diagonally dominant, hence positive definite. */
static double entry(int row, int column) { return 1.0 / (1 + abs(row - column)) + (row == column ? tiles * size : 0); }

static void fill(int row, int column) {
    double* a = tile(row, column);
#pragma omp task depend(out : *a)
    for (int j = 0; j < size; j++) {
        for (int i = 0; i < size; i++) a[(size_t)j * size + i] = entry(row * size + i, column * size + j);
    }
}

static void potrf(double* a) {
#pragma omp task depend(inout : *a)
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, a, size);
}

static void trsm(const double* diagonal, double* a) {
#pragma omp task depend(in : *diagonal) depend(inout : *a)
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size, size, 1, diagonal, size, a,
                size);
}

static void syrk(const double* panel, double* a) {
#pragma omp task depend(in : *panel) depend(inout : *a)
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, size, -1, panel, size, 1, a, size);
}

static void gemm(const double* left, const double* right, double* a) {
#pragma omp task depend(in : *left, *right) depend(inout : *a)
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, size, size, size, -1, left, size, right, size, 1, a, size);
}

static void factorize(void) {
    for (int k = 0; k < tiles; k++) {
        potrf(tile(k, k));
        for (int i = k + 1; i < tiles; i++) trsm(tile(k, k), tile(i, k));
        for (int i = k + 1; i < tiles; i++) {
            syrk(tile(i, k), tile(i, i));
            for (int j = k + 1; j < i; j++) gemm(tile(i, k), tile(j, k), tile(i, j));
        }
    }
}

/* The last diagonal entry of L L' depends on every tile. */
static double relative_error(void) {
    const int last = tiles * size - 1;
    double sum = 0;
    for (int j = 0; j <= last; j++) sum += pow(tile(tiles - 1, j / size)[(size_t)(j % size) * size + size - 1], 2);
    return fabs(sum / entry(last, last) - 1);
}

int main(int argc, char** argv) {
    tiles = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 16;
    size = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 320;
    if (tiles < 1 || tiles > 4096 || size < 1 || size > 8192) {
        (void)fputs("usage: cholesky [tiles per side, 1 to 4096] [tile size, 1 to 8192]\n", stderr);
        return 2;
    }
    matrix = malloc((size_t)tiles * (tiles + 1) / 2 * size * size * sizeof(double));
    if (matrix == NULL) {
        perror("cholesky");
        return 1;
    }
    openblas_set_num_threads(1);

#pragma omp parallel
#pragma omp single
    for (int i = 0; i < tiles; i++) {
        for (int j = 0; j <= i; j++) fill(i, j);
    }

#pragma omp parallel
#pragma omp single
    factorize();

    const double error = relative_error();
    printf("Cholesky of order %d: relative error %.1e\n", tiles * size, error);
    free(matrix);
    return error < 1e-12 ? 0 : 1;
}
