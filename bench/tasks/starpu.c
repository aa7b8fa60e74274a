#include "starpu_work.h"
#include "task_body.h"

static void kernel(void* buffers[], void* argument) { task_body(); }

static struct starpu_codelet codelet = {.name = "task", .cpu_funcs = {kernel}};

int main(int argc, char** argv) {
    read_arguments(argc, argv);
    check(starpu_init(NULL));
    /* With the workers paused during submission, both threads' costs add up, and they do not contend for the queue. */
    enum { kBatch = 1000 };
    const double start_us = microseconds_on(CLOCK_MONOTONIC);
    for (long done = 0; done < task_count;) {
        starpu_pause();
        for (int i = 0; i < kBatch && done < task_count; i++, done++) {
            struct starpu_task* task = starpu_task_create();
            task->cl = &codelet;
            check(starpu_task_submit(task));
        }
        starpu_resume();
        starpu_task_wait_for_all();
    }
    print_since(start_us);
    starpu_shutdown();
    return 0;
}
