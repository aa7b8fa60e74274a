#ifndef BENCH_CYCLE_COUNTER_H
#define BENCH_CYCLE_COUNTER_H

#include <stdint.h>

static inline uint64_t cycle_counter(void) {
#if defined(__aarch64__)
    uint64_t value;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
    return value;
#else
    return __builtin_ia32_rdtsc();
#endif
}

#endif
