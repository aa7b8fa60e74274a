/* Flaw: each task's callback writes out its result, on the worker.
 * Mended: the callback only counts. */
#include <stdatomic.h>

#include "starpu_work.h"

enum { kTasks = 20 };

SLEEPING_CODELET(solve);

static atomic_int solved;

static void count_result(void* unused) {
    (void)unused;
    solved++;
}

static void write_result(void* unused) {
    count_result(unused);
    sleep_for(20000);
}

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    for (int i = 0; i < kTasks; i++)
        check(starpu_task_insert(&solve, STARPU_CALLBACK, is_mended(argc, argv) ? count_result : write_result,
                                 LASTING(10000)));
    finish(NULL, 0);
    return solved == kTasks ? 0 : 1;
}
