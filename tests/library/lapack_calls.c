/* Calls CBLAS and LAPACKE, where scalars come by value, and prints the bits of every result. */
#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <stdio.h>
#include <string.h>

enum { kM = 12, kN = 7, kK = 5, kElements = kM * kM };

static void show(const void* matrix, size_t bytes) {
    unsigned long hash = 0;
    for (size_t i = 0; i < bytes; i++) hash = hash * 131 + ((const unsigned char*)matrix)[i];
    printf("%lx\n", hash);
}

int main(void) {
    double a[kElements];
    double c[kElements];
    double tau[kM];
    double query = 0;
    float s[kElements];
    float t[kElements] = {0};
    double complex x[kElements];
    double complex z[kElements] = {0};
    for (int i = 0; i < kElements; i++) {
        const int diagonal = i / kM + i % kM;
        a[i] = 1.0 / (1 + diagonal) + (i % (kM + 1) == 0 ? 2 : 0);
        s[i] = (float)a[i];
        x[i] = a[i] + I * i;
    }
    double complex product = 0;
    cblas_zdotc_sub(kM, x, 1, x + 1, 1, &product);
    printf("%a %a %a %a\n", cblas_sdsdot(kM, 0.25F, s, 1, s, 2), cblas_dnrm2(kM, a, 1), creal(product), cimag(product));
    cblas_srot(kM, s, 1, t, 1, 0.6F, 0.8F);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, kM, kN, kK, 1.5F, s, kM, s, kM, 0.5F, t, kM);
    cblas_zherk(CblasColMajor, CblasLower, CblasNoTrans, kN, kK, 1.5, x, kM, 0.5, z, kM);
    show(t, sizeof t);
    show(z, sizeof z);

    memcpy(c, a, sizeof c);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, kM, kN, 2.0, a, kM, c, kM);
    cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, kM, kN, 2.0, a, kM, a, kM, 1.0, c, kM);
    show(c, sizeof c);
    memcpy(c, a, sizeof c);
    printf("%d\n", LAPACKE_dpotrf(LAPACK_ROW_MAJOR, 'L', kM, c, kM));
    printf("%d\n", LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, kM, kN, c, kM, tau, &query, -1));
    printf("%d\n", LAPACKE_dgeqrf(LAPACK_COL_MAJOR, kM, kN, c, kM, tau));
    printf("%d\n", LAPACKE_dgetrf(LAPACK_COL_MAJOR, kN, kM, c, kM, (lapack_int[kM]){0}));
    show(c, sizeof c);
    return 0;
}
