/* The task graph of a tiled LU factorization without pivoting. Main kernel: gemm. */
#include "suite.h"

enum { kTiles = 7 };

static char a[kTiles][kTiles];

static void getrf(int k) {
#pragma omp task depend(inout : a[k][k])
    sleep_for(4000);
}

static void trsm(int i, int j, int k) {
#pragma omp task depend(in : a[k][k]) depend(inout : a[i][j])
    sleep_for(3000);
}

static void gemm(int i, int j, int k, double speedup) {
#pragma omp task depend(in : a[i][k], a[k][j]) depend(inout : a[i][j])
    sleep_for(6000 / speedup);
}

int main(int argc, char** argv) {
    const double speedup = speedup_from(argc, argv);
#pragma omp parallel
#pragma omp single
    for (int k = 0; k < kTiles; k++) {
        getrf(k);
        for (int i = k + 1; i < kTiles; i++) {
            trsm(i, k, k);
            trsm(k, i, k);
        }
        for (int i = k + 1; i < kTiles; i++) {
            for (int j = k + 1; j < kTiles; j++) gemm(i, j, k, speedup);
        }
    }
    return 0;
}
