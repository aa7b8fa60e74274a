/* Small graphs with one feature of QUARK each. It prints how many task bodies ran. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interface.h"

enum { kTiles = 6, kBytes = 64 };

static char tiles[kTiles * kTiles][kBytes];
static atomic_int bodies;
static struct sequence* doomed;

#define KERNEL(name) \
    static void name(struct quark* quark) { bodies += quark != NULL; }
KERNEL(CORE_dgeqrt_quark)
KERNEL(CORE_dormqr_quark)
KERNEL(CORE_dtsqrt_quark)
KERNEL(PCORE_dtsmqr_quark)
KERNEL(step)

static void fail(struct quark* quark) { bodies += QUARK_Sequence_Cancel(quark, doomed) == 0; }

static struct flags flagged(int flag, intptr_t value) {
    struct flags flags = {0, -1, {0}};
    return *QUARK_Task_Flag_Set(&flags, flag, value);
}

static unsigned long long use(struct quark* quark, struct flags* flags, int tile, int mode) {
    return QUARK_Insert_Task(quark, step, flags, kBytes, tiles[tile], mode, 0);
}

#define A(row, column) kBytes, tiles[(row)*kTiles + (column)]

/* Without the regions, each tsqrt would wait for the row of ormqr. */
static void regions(struct quark* quark) {
    for (int k = 0; k < kTiles; k++) {
        QUARK_Insert_Task(quark, CORE_dgeqrt_quark, NULL, (int)sizeof k, &k, kValue, A(k, k), kInout, 0);
        for (int n = k + 1; n < kTiles; n++)
            QUARK_Insert_Task(quark, CORE_dormqr_quark, NULL, A(k, k), kInput | kLower, A(k, n), kInout, 0);
        for (int m = k + 1; m < kTiles; m++) {
            QUARK_Insert_Task(quark, CORE_dtsqrt_quark, NULL, A(k, k), kInout | kDiagonal | kUpper, A(m, k), kInout, 0);
            for (int n = k + 1; n < kTiles; n++)
                QUARK_Insert_Task(quark, PCORE_dtsmqr_quark, NULL, A(k, n), kInout, A(m, n), kInout, A(m, k), kInput,
                                  0);
        }
    }
}

/* A writer, three of the mode, and two readers. */
static void group(struct quark* quark, int mode) {
    use(quark, NULL, 0, kOutput);
    for (int i = 0; i < 3; i++) use(quark, NULL, 0, mode);
    for (int i = 0; i < 2; i++) use(quark, NULL, 0, kInput);
}

static void accumulators(struct quark* quark) { group(quark, kInout | kAccumulator); }
static void gathers(struct quark* quark) { group(quark, kInout | kGather); }
static void writers(struct quark* quark) { group(quark, kInout); }
static void no_dependencies(struct quark* quark) { group(quark, kNoDependency); }

/* Twenty writers, and a reader of them all that is packed meanwhile, and names the first twice. */
static void packed(struct quark* quark) {
    struct task* reader = QUARK_Task_Init(quark, step, NULL);
    for (int i = 0; i < 20; i++) {
        QUARK_Task_Pack_Arg(quark, reader, kBytes, tiles[i], kInput);
        use(quark, NULL, i, kOutput);
    }
    QUARK_Task_Pack_Arg(quark, reader, kBytes, tiles[0], kInout);
    QUARK_Insert_Task_Packed(quark, reader);
    use(quark, NULL, 0, kInput);
}

static void settings(struct quark* quark) {
    struct flags urgent = flagged(kPriority, 7);
    struct flags pinned = flagged(kPinned, 3);
    use(quark, &urgent, 0, kOutput);
    for (int i = 1; i <= 5; i++) use(quark, &pinned, i, kOutput);
}

/* The first task cancels the three after it, and so a fifth is refused. The other sequence goes on. */
static void cancellation(struct quark* quark) {
    doomed = QUARK_Sequence_Create(quark);
    struct sequence* other = QUARK_Sequence_Create(quark);
    struct flags in_doomed = flagged(kSequence, (intptr_t)doomed);
    struct flags in_other = flagged(kSequence, (intptr_t)other);
    QUARK_Task_Flag_Set(&in_doomed, kPinned, 0); /* so it cannot start before the wait */
    QUARK_Insert_Task(quark, fail, &in_doomed, A(0, 0), kOutput, 0);
    for (int i = 0; i < 3; i++) use(quark, &in_doomed, 0, kInout);
    use(quark, &in_other, 0, kInout);
    QUARK_Cancel_Task(quark, use(quark, NULL, 0, kInput));
    QUARK_Sequence_Wait(quark, doomed);
    use(quark, &in_doomed, 0, kInout);
    QUARK_Sequence_Wait(quark, other);
    QUARK_Sequence_Destroy(quark, doomed);
    QUARK_Sequence_Destroy(quark, other);
}

/* More tasks than the window holds. */
static void window(struct quark* quark) {
    for (int i = 0; i < 1000; i++) use(quark, NULL, i % 10, kInout);
}

static void two_threads(struct quark* quark) {
    struct flags both = flagged(kThreads, 2);
    use(quark, &both, 0, kOutput);
    use(quark, NULL, 0, kInput);
}

static void at_once(struct quark* quark) { QUARK_Execute_Task(quark, step, NULL, A(0, 0), kInout, 0); }

static void* serve(void* quark) {
    QUARK_Worker_Loop(quark, 1);
    return NULL;
}

#define CASE(name) \
    if (strcmp(words[1], #name) == 0) name(quark)

/* Takes a graph's name, and a number of threads; or 0 for a second thread of the program's own. */
int main(int count, char** words) {
    if (count != 3) return 2;
    const int threads = (int)strtol(words[2], NULL, 10);
    struct quark* quark = threads > 0 ? QUARK_New(threads) : QUARK_Setup(2);
    pthread_t own = 0;
    if (threads == 0) pthread_create(&own, NULL, serve, quark);
    CASE(regions);
    CASE(accumulators);
    CASE(gathers);
    CASE(writers);
    CASE(no_dependencies);
    CASE(packed);
    CASE(settings);
    CASE(cancellation);
    CASE(window);
    CASE(two_threads);
    CASE(at_once);
    QUARK_Barrier(quark);
    printf("%d\n", bodies);
    if (threads > 0) {
        QUARK_Delete(quark);
    } else {
        QUARK_Waitall(quark);
        pthread_join(own, NULL);
        QUARK_Free(quark);
    }
    return 0;
}
