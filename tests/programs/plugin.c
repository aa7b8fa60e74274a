/* A library whose OpenMP runtime arrives with it, by dlopen. */
int run_tasks(int count) {
    int done = 0;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < count; i++) {
#pragma omp task shared(done)
#pragma omp atomic
        done++;
    }
    return done;
}
