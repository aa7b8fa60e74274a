/* The functions of QUARK and PLASMA 2 that their other files call. */
#include <pthread.h>
#include <sched.h>

#include "static_context.h"

int icl_hash_delete(void* table, void* key) { return table == key; }
int quark_setaffinity(int core) { return core; }

int PLASMA_Init(int threads) { return threads < 1; }
int plasma_yield(void) { return sched_yield(); }
void plasma_barrier(struct context* context) { pthread_barrier_wait(&context->barrier); }
int plasma_rank(struct context* context) { return pthread_equal(context->first, pthread_self()) ? 0 : 1; }

void CORE_dpotrf(double* tile) { *tile += 1; }
void CORE_dtrsm(const double* from, double* to) { *to += *from; }
