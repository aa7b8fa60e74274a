/* Shorthands for the StarPU examples. */
#ifndef EXAMPLES_STARPU_WORK_H
#define EXAMPLES_STARPU_WORK_H

#include <starpu.h>
#include <stdlib.h>

#include "work.h"

static inline void check(int status) {
    if (status == 0) return;
    (void)fprintf(stderr, "StarPU: %s\n", strerror(-status));
    exit(1);
}

/* Sleeps for as many microseconds as its argument says. */
static inline void sleep_kernel(void* buffers[], void* argument) {
    (void)buffers;
    double microseconds = 0;
    starpu_codelet_unpack_args(argument, &microseconds);
    sleep_for(microseconds);
}

#define SLEEPING_CODELET(variable)            \
    static struct starpu_codelet variable = { \
        .name = #variable, .cpu_funcs = {sleep_kernel}, .nbuffers = STARPU_VARIABLE_NBUFFERS}

/* Ends the arguments of starpu_task_insert for such a codelet. */
#define LASTING(microseconds) STARPU_VALUE, &(double){microseconds}, sizeof(double), 0

static inline void register_handles(starpu_data_handle_t* handles, int count) {
    for (int i = 0; i < count; i++) starpu_void_data_register(&handles[i]);
}

static inline void finish(starpu_data_handle_t* handles, int count) {
    starpu_task_wait_for_all();
    for (int i = 0; i < count; i++) starpu_data_unregister(handles[i]);
    starpu_shutdown();
}

#endif
