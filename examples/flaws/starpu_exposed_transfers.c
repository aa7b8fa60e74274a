/* Flaw: a large vector goes back and forth between a CPU and an accelerator, and each waits for the copy.
 * Mended: every step runs where the vector already is.
 * It needs an OpenCL worker; with PoCL, set STARPU_OPENCL_ON_CPUS=1 STARPU_NCPU=1. */
#include "starpu_work.h"

enum { kSteps = 30, kCells = 8 << 20 };

static struct starpu_codelet on_device = {
    .name = "on_device", .opencl_funcs = {sleep_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet on_host = {
    .name = "on_host", .cpu_funcs = {sleep_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};

int main(int argc, char** argv) {
    check(starpu_init(NULL));
    float* cells = calloc(kCells, sizeof(float));
    if (cells == NULL) return 1;
    starpu_data_handle_t vector;
    starpu_vector_data_register(&vector, STARPU_MAIN_RAM, (uintptr_t)cells, kCells, sizeof(float));
    for (int step = 0; step < 2 * kSteps; step++) {
        const int device_step = step % 2 == 0 && !is_mended(argc, argv);
        check(starpu_task_insert(device_step ? &on_device : &on_host, STARPU_RW, vector, LASTING(3000)));
    }
    finish(&vector, 1);
    free(cells);
    return 0;
}
