/* Rank 0 produces a value slowly, ten times, and a task on rank 1 uses each. With an argument, rank 1 receives each
 * with a blocking call. */
#include <starpu_mpi.h>
#include <time.h>

static void produce(void** buffers, void* unused) {
    (void)unused;
    nanosleep(&(struct timespec){0, 60000000}, NULL);
    ++*(int*)STARPU_VARIABLE_GET_PTR(buffers[0]);
}

static void consume(void** buffers, void* unused) {
    (void)unused;
    *(int*)STARPU_VARIABLE_GET_PTR(buffers[1]) += *(int*)STARPU_VARIABLE_GET_PTR(buffers[0]);
    nanosleep(&(struct timespec){0, 5000000}, NULL);
}

static struct starpu_codelet producer = {
    .name = "produce", .cpu_funcs = {produce}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet consumer = {
    .name = "consume", .cpu_funcs = {consume}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}};

int main(int argc, char** argv) {
    if (starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, NULL) != 0) return 1;
    const int rank = starpu_mpi_world_rank();
    int values[2] = {0, 0};
    starpu_data_handle_t data[2];
    for (int i = 0; i < 2; ++i)
        starpu_variable_data_register(&data[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof(int));
    for (int round = 0; round < 10; ++round) {
        if (rank == 0) {
            starpu_task_insert(&producer, STARPU_RW, data[0], 0);
            starpu_mpi_isend_detached(data[0], 1, 5, MPI_COMM_WORLD, NULL, NULL);
            continue;
        }
        if (argc > 1) {
            starpu_mpi_recv(data[0], 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            starpu_mpi_irecv_detached(data[0], 0, 5, MPI_COMM_WORLD, NULL, NULL);
        }
        starpu_task_insert(&consumer, STARPU_R, data[0], STARPU_RW, data[1], 0);
    }
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    for (int i = 0; i < 2; ++i) starpu_data_unregister(data[i]);
    starpu_mpi_shutdown();
    return rank == 1 && values[1] != 55;
}
