/* The task graph of a tiled Cholesky factorization. Main kernel: gemm. */
#include "suite.h"

enum { kTiles = 9 };

static char a[kTiles][kTiles];

static void potrf(int k) {
#pragma omp task depend(inout : a[k][k])
    sleep_for(2000);
}

static void trsm(int i, int k) {
#pragma omp task depend(in : a[k][k]) depend(inout : a[i][k])
    sleep_for(3000);
}

static void syrk(int i, int k) {
#pragma omp task depend(in : a[i][k]) depend(inout : a[i][i])
    sleep_for(3000);
}

static void gemm(int i, int j, int k, double speedup) {
#pragma omp task depend(in : a[i][k], a[j][k]) depend(inout : a[i][j])
    sleep_for(6000 / speedup);
}

int main(int argc, char** argv) {
    const double speedup = speedup_from(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int k = 0; k < kTiles; k++) {
        potrf(k);
        for (int i = k + 1; i < kTiles; i++) trsm(i, k);
        for (int i = k + 1; i < kTiles; i++) {
            syrk(i, k);
            for (int j = k + 1; j < i; j++) gemm(i, j, k, speedup);
        }
    }
    return 0;
}
