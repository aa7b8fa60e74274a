/* One StarPU feature per case. */
#include "starpu_work.h"

SLEEPING_CODELET(step);

static void nothing(void* buffers[], void* argument) {
    (void)buffers;
    (void)argument;
}

static void names(void) {
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "by_model"};
    static struct starpu_codelet codelets[] = {{.cpu_funcs = {nothing}, .name = "by_name", .model = &model},
                                               {.cpu_funcs = {nothing}, .model = &model},
                                               {.cpu_funcs = {nothing}}};
    for (int i = 0; i < 3; i++) {
        starpu_iteration_push(10 + i);
        check(starpu_task_insert(&codelets[i], STARPU_PRIORITY, 1, STARPU_FLOPS, 500.0, 0));
        starpu_iteration_pop();
    }
}

/* The second task is submitted early, yet waits for the main thread's release: the span is three sleeps. */
static void acquire(starpu_data_handle_t handle) {
    check(starpu_task_insert(&step, STARPU_RW, handle, LASTING(30000)));
    check(starpu_data_acquire(handle, STARPU_RW));
    check(starpu_task_insert(&step, STARPU_RW, handle, LASTING(30000)));
    sleep_for(30000);
    starpu_data_release(handle);
}

static void commute(starpu_data_handle_t handle) {
    check(starpu_task_insert(&step, STARPU_W, handle, LASTING(1000)));
    for (int i = 0; i < 6; i++) check(starpu_task_insert(&step, STARPU_RW | STARPU_COMMUTE, handle, LASTING(20000)));
}

/* Each handle is likely to get the address of the one before. */
static void reuse(void) {
    for (int i = 0; i < 5; i++) {
        starpu_data_handle_t handle;
        register_handles(&handle, 1);
        check(starpu_task_insert(&step, STARPU_RW, handle, LASTING(10)));
        starpu_data_unregister(handle);
    }
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    check(starpu_init(NULL));
    starpu_data_handle_t handle;
    register_handles(&handle, 1);
    if (strcmp(argv[1], "names") == 0) names();
    if (strcmp(argv[1], "acquire") == 0) acquire(handle);
    if (strcmp(argv[1], "commute") == 0) commute(handle);
    if (strcmp(argv[1], "reuse") == 0) reuse();
    finish(&handle, 1);
    return 0;
}
