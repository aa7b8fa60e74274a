/* The task graph of a tiled Cholesky factorization, on StarPU. Main kernel: gemm. */
#include "starpu_work.h"
#include "suite.h"

SLEEPING_CODELET(potrf);
SLEEPING_CODELET(trsm);
SLEEPING_CODELET(syrk);
SLEEPING_CODELET(gemm);

enum { kTiles = 7 };

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    starpu_data_handle_t a[kTiles][kTiles];
    register_handles(a[0], kTiles * kTiles);
    for (int k = 0; k < kTiles; k++) {
        check(starpu_task_insert(&potrf, STARPU_RW, a[k][k], LASTING(5000)));
        for (int i = k + 1; i < kTiles; i++)
            check(starpu_task_insert(&trsm, STARPU_R, a[k][k], STARPU_RW, a[i][k], LASTING(8000)));
        for (int i = k + 1; i < kTiles; i++) {
            check(starpu_task_insert(&syrk, STARPU_R, a[i][k], STARPU_RW, a[i][i], LASTING(8000)));
            for (int j = k + 1; j < i; j++) {
                check(starpu_task_insert(&gemm, STARPU_R, a[i][k], STARPU_R, a[j][k], STARPU_RW, a[i][j],
                                         LASTING(16000 / speedup_from(argc, argv))));
            }
        }
    }
    finish(a[0], kTiles * kTiles);
    return 0;
}
