/* Solves the Poisson equation on a cube of SIDE points a side with CHOLMOD, and prints the solution exactly. */
#include <stdio.h>
#include <stdlib.h>
#include <suitesparse/cholmod.h>

static void add(cholmod_triplet* entries, int row, int column, double value) {
    ((int*)entries->i)[entries->nnz] = row;
    ((int*)entries->j)[entries->nnz] = column;
    ((double*)entries->x)[entries->nnz++] = value;
}

int main(int argc, char** argv) {
    const int side = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20;
    const int points = side * side * side;
    cholmod_common common;
    cholmod_start(&common);
    common.supernodal = CHOLMOD_SUPERNODAL;
    cholmod_triplet* entries = cholmod_allocate_triplet(points, points, 4 * points, 1, CHOLMOD_REAL, &common);
    for (int point = 0; point < points; point++) {
        add(entries, point, point, 6);
        for (int stride = 1; stride < points; stride *= side) {
            if (point / stride % side > 0) add(entries, point - stride, point, -1);
        }
    }
    cholmod_sparse* matrix = cholmod_triplet_to_sparse(entries, 0, &common);
    cholmod_factor* factor = cholmod_analyze(matrix, &common);
    cholmod_factorize(matrix, factor, &common);
    const cholmod_dense* solution =
        cholmod_solve(CHOLMOD_A, factor, cholmod_ones(points, 1, CHOLMOD_REAL, &common), &common);
    printf("%zu\n", factor->nsuper);
    for (int point = 0; point < points; point += 97) printf("%a\n", ((double*)solution->x)[point]);
    return common.status;
}
