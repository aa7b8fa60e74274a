/* Runs the stand-in's algorithm twice, with the barriers that PLASMA puts around it. */
#include <stdio.h>

#include "static_context.h"

static void* run(void* context) {
    plasma_rank(context);
    for (int call = 0; call < 2; call++) {
        plasma_barrier(context);
        plasma_pdpotrf(context);
        plasma_barrier(context);
    }
    return NULL;
}

int main(void) {
    static struct context context;
    pthread_t second = 0;
    PLASMA_Init(2);
    context.first = pthread_self();
    pthread_barrier_init(&context.barrier, NULL, 2);
    pthread_create(&second, NULL, run, &context);
    run(&context);
    pthread_join(second, NULL);
    printf("%g\n", context.tiles[1]);
    return 0;
}
