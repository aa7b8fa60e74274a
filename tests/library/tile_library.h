/* A library with the names and the ways of passing arguments of PLASMA, which no distribution packages. */
#ifndef TESTS_TILE_LIBRARY_H
#define TESTS_TILE_LIBRARY_H

struct sequence {
    int status;
};

struct descriptor {
    double* tiles;
    int tile_count;
    int side;
    long padding[11];
};

int plasma_sequence_init(struct sequence* sequence);
/* Squares each tile, in one task for each. */
void plasma_omp_dgemm(int transposed, double alpha, struct descriptor from, struct descriptor to,
                      struct sequence* sequence, void* request);
/* Solves with each tile, in tasks that it creates inline. */
void plasma_pdgetrf(struct descriptor matrix);
/* Returns the sum of its arguments. */
int CORE_dtsmqr(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, int m, int n, int o,
                int p, int q, int r);

#endif
