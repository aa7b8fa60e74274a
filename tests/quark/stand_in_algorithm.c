/* The threads take turns, and each kernel starts only once the other thread is spinning for it. */
#include "static_context.h"

enum { kSteps = 10 };

void plasma_pdpotrf(struct context* context) {
    const int rank = plasma_rank(context);
    if (rank == 0) context->progress = context->spinning = 0;
    plasma_barrier(context);
    for (int step = 0; step < kSteps; step++) {
        if (step % 2 != rank) {
            plasma_yield();
            context->spinning = step + 1;
            while (context->progress <= step) plasma_yield();
            continue;
        }
        while (context->spinning <= step) plasma_yield();
        rank == 0 ? CORE_dpotrf(&context->tiles[0]) : CORE_dtrsm(&context->tiles[0], &context->tiles[1]);
        context->progress = step + 1;
    }
}
