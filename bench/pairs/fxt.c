/* FxT, set up as StarPU sets it up, writing into ./fxt. */
#define CONFIG_FUT
#include <fxt/fut.h>
#include <fxt/fxt.h>

#include "pairs.h"

enum { kBegin = 0x5100, kEnd = 0x5101, kBufferBytes = 64 << 20 };

static char file[] = "fxt";

static void open_tracer(int threads) {
    fut_set_filename(file);
    enable_fut_flush();
    if (fut_setup(kBufferBytes / sizeof(unsigned long), FUT_KEYMASKALL, 0) < 0) exit(1);
}

static void* open_thread(int thread) { return NULL; }
static void close_thread(void* thread_state) {}

static void close_tracer(void) {
    fut_endup(file);
    fut_done();
}

static inline void record_pair(void* thread_state) {
    FUT_DO_PROBE2(kBegin, 1, 0);
    FUT_DO_PROBE2(kEnd, 1, 0);
}
