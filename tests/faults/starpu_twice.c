/* Starts StarPU, runs a chain of ten tasks and shuts it down; twice. */
#include <starpu.h>

#include "../library/check.h"

static void increment(void** buffers, void* argument) {
    (void)argument;
    ++*(int*)STARPU_VARIABLE_GET_PTR(buffers[0]);
}

int main(void) {
    int value = 0;
    for (int round = 0; round < 2; round++) {
        struct starpu_codelet codelet = {
            .cpu_funcs = {increment}, .nbuffers = 1, .modes = {STARPU_RW}, .name = "increment"};
        starpu_data_handle_t handle;
        CHECK(starpu_init(NULL) == 0);
        starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
        for (int i = 0; i < 10; i++) CHECK(starpu_task_insert(&codelet, STARPU_RW, handle, 0) == 0);
        starpu_data_unregister(handle);
        starpu_shutdown();
    }
    return value == 20 ? 0 : 1;
}
