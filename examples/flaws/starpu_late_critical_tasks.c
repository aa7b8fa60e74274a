/* Flaw: a long chain is submitted after a heap of independent tasks, and starts only when those are gone.
 * Mended: the chain has a higher priority. Run it with STARPU_SCHED=prio. */
#include "starpu_work.h"

SLEEPING_CODELET(filler);
SLEEPING_CODELET(chain);

enum { kLinks = 20 };

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    starpu_data_handle_t state;
    register_handles(&state, 1);
    const int priority = is_mended(argc, argv) ? 1 : 0;
    for (unsigned i = 0; i < kLinks * (starpu_worker_get_count() - 1); i++)
        check(starpu_task_insert(&filler, LASTING(20000)));
    for (int i = 0; i < kLinks; i++)
        check(starpu_task_insert(&chain, STARPU_RW, state, STARPU_PRIORITY, priority, LASTING(20000)));
    finish(&state, 1);
    return 0;
}
