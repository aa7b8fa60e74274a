/* LTTng-UST. It fails unless a session has enabled the events, so that a disabled probe is never timed. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"
#include "pairs.h"

static void open_tracer(int threads) {
    if (!lttng_ust_tracepoint_enabled(pairs, begin)) exit(1);
}

static void* open_thread(int thread) { return NULL; }
static void close_thread(void* thread_state) {}
static void close_tracer(void) {}

static inline void record_pair(void* thread_state) {
    lttng_ust_tracepoint(pairs, begin, 1);
    lttng_ust_tracepoint(pairs, end);
}
