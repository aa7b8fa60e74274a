/* A stand-in for PLASMA 2 under static scheduling, on two threads. */
#ifndef TASKSCOPE_TESTS_QUARK_STATIC_CONTEXT_H
#define TASKSCOPE_TESTS_QUARK_STATIC_CONTEXT_H

#include <pthread.h>

struct context {
    pthread_t first;
    pthread_barrier_t barrier;
    _Atomic int progress;
    _Atomic int spinning;
    double tiles[128];
};

int PLASMA_Init(int threads);
int plasma_rank(struct context* context);
int plasma_yield(void);
void plasma_barrier(struct context* context);
void plasma_pdpotrf(struct context* context);
void CORE_dpotrf(double* tile);
void CORE_dtrsm(const double* from, double* to);

#endif
