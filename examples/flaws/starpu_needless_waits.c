/* Flaw: starpu_task_wait_for_all after every sweep, although each block depends only on its own past.
 * Mended: one wait, at the end. */
#include "starpu_work.h"

SLEEPING_CODELET(relax);

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    starpu_data_handle_t blocks[STARPU_NMAXWORKERS + 1];
    const int count = (int)starpu_worker_get_count() + 1;
    register_handles(blocks, count);
    for (int sweep = 0; sweep < 16; sweep++) {
        for (int i = 0; i < count; i++) check(starpu_task_insert(&relax, STARPU_RW, blocks[i], LASTING(20000)));
        if (!is_mended(argc, argv)) starpu_task_wait_for_all();
    }
    finish(blocks, count);
    return 0;
}
