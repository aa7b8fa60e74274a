/* The floor: two reads of the cycle counter, kept nowhere. */
#include "cycle_counter.h"
#include "pairs.h"

static void open_tracer(int threads) {}
static void* open_thread(int thread) { return NULL; }
static void close_thread(void* thread_state) {}
static void close_tracer(void) {}

static inline void record_pair(void* thread_state) {
    __asm__ volatile("" : : "r"(cycle_counter()));
    __asm__ volatile("" : : "r"(cycle_counter()));
}
