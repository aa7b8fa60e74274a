/* Times begin+end pairs on some threads, the same way for every tracer.
 *
 *     PROGRAM THREADS PAIRS    prints wall and thread CPU nanoseconds per pair, averaged over the threads
 *
 * The including file defines the five functions below. */
#ifndef BENCH_PAIRS_H
#define BENCH_PAIRS_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

enum { kMaxThreads = 64 };

static void open_tracer(int threads);
static void* open_thread(int thread);
static inline void record_pair(void* thread_state);
static void close_thread(void* thread_state);
static void close_tracer(void);

static long pair_count;
static pthread_barrier_t start_line;

struct lane {
    pthread_t handle;
    int index;
    double wall_us;
    double cpu_us;
};

static void* run_lane(void* argument) {
    struct lane* lane = argument;
    void* state = open_thread(lane->index);
    for (int i = 0; i < 1000; i++) record_pair(state);
    pthread_barrier_wait(&start_line);
    const double wall_us = microseconds_on(CLOCK_MONOTONIC);
    const double cpu_us = microseconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (long left = pair_count; left > 0; left--) record_pair(state);
    lane->cpu_us = microseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_us;
    lane->wall_us = microseconds_on(CLOCK_MONOTONIC) - wall_us;
    close_thread(state);
    return NULL;
}

int main(int argc, char** argv) {
    const int threads = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > kMaxThreads) return 2;
    pair_count = strtol(argv[2], NULL, 10);
    open_tracer(threads);
    pthread_barrier_init(&start_line, NULL, threads);
    struct lane lanes[kMaxThreads];
    for (int i = 0; i < threads; i++) {
        lanes[i].index = i;
        pthread_create(&lanes[i].handle, NULL, run_lane, &lanes[i]);
    }
    double wall_us = 0;
    double cpu_us = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(lanes[i].handle, NULL);
        wall_us += lanes[i].wall_us;
        cpu_us += lanes[i].cpu_us;
    }
    close_tracer();
    printf("%.3f %.3f\n", wall_us * 1e3 / threads / (double)pair_count, cpu_us * 1e3 / threads / (double)pair_count);
    return 0;
}

#endif
