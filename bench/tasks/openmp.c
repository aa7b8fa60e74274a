#include "task_body.h"

int main(int argc, char** argv) {
    read_arguments(argc, argv);
    /* Each thread creates its share and waits now and then, so that the tasks really go through the runtime's queue. */
    enum { kBatch = 32 };
    const double start_us = microseconds_on(CLOCK_MONOTONIC);
#pragma omp parallel for schedule(dynamic)
    for (long batch = 0; batch < task_count / kBatch; batch++) {
        for (int i = 0; i < kBatch; i++) {
#pragma omp task
            task_body();
        }
#pragma omp taskwait
    }
    print_since(start_us);
    return 0;
}
