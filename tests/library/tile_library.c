#include "tile_library.h"

#include <cblas.h>

static double* tile(struct descriptor matrix, long index) { return matrix.tiles + index * matrix.side * matrix.side; }

int plasma_sequence_init(struct sequence* sequence) { return sequence->status = 0; }

void plasma_core_omp_dgemm(int side, double alpha, const double* from, double* to) {
#pragma omp task depend(inout : to[0])
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, side, side, side, alpha, from, side, from, side, 1, to,
                side);
}

void plasma_omp_dgemm(int transposed, double alpha, struct descriptor from, struct descriptor to,
                      struct sequence* sequence, void* request) {
    sequence->status = transposed != 111 || request != sequence + 1;
    for (int i = 0; i < from.tile_count; i++) plasma_core_omp_dgemm(from.side, alpha, tile(from, i), tile(to, i));
}

void plasma_pdgetrf(struct descriptor matrix) {
    for (int i = 1; i < matrix.tile_count; i++) {
#pragma omp task
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, matrix.side, matrix.side, 1,
                    tile(matrix, 0), matrix.side, tile(matrix, i), matrix.side);
    }
}

int CORE_dtsmqr(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, int m, int n, int o,
                int p, int q, int r) {
    const double one = 1;
    return (int)cblas_ddot(1, &one, 1, &one, 1) *
           (a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r);
}
