/* A program that starts, uses and shuts down PAPI itself, between its tasks. */
#include <papi.h>
#include <stdio.h>

static void run_tasks(void) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 10; i++) {
#pragma omp task
        (void)PAPI_get_real_usec();
    }
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        printf("%d ", PAPI_is_initialized());
        printf("%d ", PAPI_library_init(PAPI_VER_CURRENT));
        run_tasks();
        int events = PAPI_NULL;
        printf("%d ", PAPI_create_eventset(&events));
        printf("%d ", PAPI_add_named_event(events, "perf::TASK-CLOCK"));
        printf("%d %d\n", events, PAPI_start(events));
        run_tasks();
        PAPI_shutdown();
        run_tasks();
    }
    return 0;
}
