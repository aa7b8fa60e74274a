/* Flaw: two independent chains of tasks are both given to worker 0.
 * Mended: the scheduler places them. */
#include "starpu_work.h"

enum { kChains = 2, kSteps = 20 };

SLEEPING_CODELET(step);

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    starpu_data_handle_t chains[kChains];
    register_handles(chains, kChains);
    for (int i = 0; i < kChains * kSteps; i++) {
        struct starpu_task* task = starpu_task_build(&step, STARPU_RW, chains[i % kChains], LASTING(10000));
        task->execute_on_a_specific_worker = !is_mended(argc, argv);
        task->workerid = 0;
        check(starpu_task_submit(task));
    }
    finish(chains, kChains);
    return 0;
}
