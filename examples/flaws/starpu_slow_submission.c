/* Flaw: the main thread prepares each task's input itself.
 * Mended: it only submits. */
#include "starpu_work.h"

SLEEPING_CODELET(solve);

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    for (int i = 0; i < 100; i++) {
        if (!is_mended(argc, argv)) sleep_for(8000);
        check(starpu_task_insert(&solve, LASTING(10000)));
    }
    finish(NULL, 0);
    return 0;
}
