#include <taskscope/taskscope.h>

#include "pairs.h"

static taskscope_name name;

static void open_tracer(int threads) { name = taskscope_intern("pair"); }
static void* open_thread(int thread) { return NULL; }
static void close_thread(void* thread_state) {}
static void close_tracer(void) {}

static inline void record_pair(void* thread_state) {
    taskscope_region_begin(name);
    taskscope_region_end();
}
