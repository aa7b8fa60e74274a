/* A scheduler with QUARK's entry points, and with the fields that the adapter reads in their places.
 *
 * It is as plain as can be: one lock, no stealing, and a task waits for every earlier one that it conflicts with. */
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>

#include "interface.h"

/* In other files, as in QUARK. */
int icl_hash_delete(void* table, void* key);
int quark_setaffinity(int core);

enum { kWindow = 100, kMostThreads = 8 };

struct use {
    struct task* task;
    void* address;
    int bytes, direction, locality, accumulator, regions, gather;
};

struct link {
    struct use* use;
    struct link* next;
};

struct sequence {
    int status;
    int unfinished;
    char rest[48];
};

struct task {
    pthread_mutex_t lock;
    body* function;
    int status, unmet;
    void* arguments;
    struct link* uses;
    void* unused[2];
    unsigned long long number, level;
    int pinned;
    void* texts[3];
#ifndef WITHOUT_EVENT_CODES
    int event_codes[2];
#endif
    int priority;
    struct sequence* sequence;
    struct task* next;
    int threads, threads_left;
};

struct node {
    int priority;
    struct task* task;
    struct node *before, *after;
};

struct worker {
    pthread_mutex_t lock;
    pthread_t thread;
#ifdef OTHER_LAYOUT
    long more;
#endif
    int rank;
    struct node** queue;
    int queued;
    struct task* running;
    struct quark* quark;
    _Atomic int stopping, executing;
    struct node* first;
    char rest[64];
};

struct quark {
    pthread_mutex_t lock;
    int window_low, window_high, threads;
    struct worker** workers;
    int* cores;
    int turn, started, all_inserted;
    _Atomic long long unfinished;
    struct task* oldest;
    struct worker* addresses[kMostThreads];
    struct worker table[kMostThreads];
    char rest[4096];
};

#ifdef WITHOUT_EVENT_CODES
enum { kSequenceWord = 2, kThreadsWord = 3 };
#else
enum { kSequenceWord = 2, kThreadsWord = 4 };
#endif

struct flags* QUARK_Task_Flag_Set(struct flags* flags, int flag, intptr_t value) {
    if (flag == kPriority) flags->priority = (int)value;
    if (flag == kPinned) flags->pinned = (int)value;
    if (flag == kSequence) flags->rest[kSequenceWord] = value;
    if (flag == kThreads) flags->rest[kThreadsWord] = value;
    return flags;
}

static int conflict(const struct task* a, const struct task* b) {
    for (const struct link* x = a->uses->next; x != NULL; x = x->next) {
        for (const struct link* y = b->uses->next; y != NULL; y = y->next) {
            if (x->use->address == y->use->address && (x->use->regions & y->use->regions) != 0 &&
                (x->use->direction != kInput || y->use->direction != kInput))
                return 1;
        }
    }
    return 0;
}

static void enqueue(struct quark* quark, struct task* task) {
    const int first = task->pinned >= 0 ? task->pinned : quark->turn++;
    for (int i = 0; i < task->threads; i++) {
        struct worker* worker = quark->workers[(first + i) % quark->threads];
        pthread_mutex_lock(&worker->lock);
        struct node** end = worker->queue;
        while (*end != NULL) end = &(*end)->after;
        *end = calloc(1, sizeof **end);
        (*end)->task = task;
        worker->queued++;
        pthread_mutex_unlock(&worker->lock);
    }
}

static void destroy(struct task* task) {
    for (struct link *link = task->uses, *next = NULL; link != NULL; link = next) {
        next = link->next;
        free(link->use);
        free(link);
    }
    free(task);
}

static void finish(struct quark* quark, struct task* task) {
    pthread_mutex_lock(&quark->lock);
    if (--task->threads_left == 0) {
        for (struct task* later = task->next; later != NULL; later = later->next) {
            if (conflict(task, later) && --later->unmet == 0) enqueue(quark, later);
        }
        icl_hash_delete(quark, &task->number);
        struct task** place = &quark->oldest;
        while (*place != task) place = &(*place)->next;
        *place = task->next;
        if (task->sequence != NULL) __atomic_sub_fetch(&task->sequence->unfinished, 1, __ATOMIC_SEQ_CST);
        destroy(task);
        quark->unfinished--;
    }
    pthread_mutex_unlock(&quark->lock);
}

static void work(struct worker* worker) {
    pthread_mutex_lock(&worker->lock);
    struct node* node = worker->first;
    if (node != NULL) worker->first = node->after;
    worker->queued -= node != NULL;
    pthread_mutex_unlock(&worker->lock);
    if (node == NULL) return (void)sched_yield();
    struct task* task = worker->running = node->task;
    free(node);
    worker->executing = 1;
    if (task->function != NULL && (task->sequence == NULL || task->sequence->status == 0))
        task->function(worker->quark);
    worker->executing = 0;
    finish(worker->quark, task);
}

static void serve(struct worker* worker) {
    while (!worker->stopping) work(worker);
}

static void* start(void* worker) {
    quark_setaffinity(0);
    serve(worker);
    return NULL;
}

void QUARK_Worker_Loop(struct quark* quark, int rank) {
    quark->workers[rank]->thread = pthread_self();
    serve(quark->workers[rank]);
}

struct quark* QUARK_Setup(int threads) {
    struct quark* quark = calloc(1, sizeof *quark);
    quark->window_high = kWindow;
    quark->threads = threads;
    quark->workers = quark->addresses;
    for (int rank = 0; rank < threads; rank++) {
        struct worker* worker = quark->workers[rank] = &quark->table[rank];
        worker->thread = pthread_self();
        worker->rank = rank;
        worker->queue = &worker->first;
        worker->quark = quark;
    }
    return quark;
}

struct quark* QUARK_New(int threads) {
    struct quark* quark = QUARK_Setup(threads);
    for (int rank = 1; rank < threads; rank++)
        pthread_create(&quark->workers[rank]->thread, NULL, start, quark->workers[rank]);
    quark_setaffinity(0);
    return quark;
}

void QUARK_Barrier(struct quark* quark) {
    while (quark->unfinished > 0) work(quark->workers[0]);
}

void QUARK_Waitall(struct quark* quark) {
    QUARK_Barrier(quark);
    for (int rank = 1; rank < quark->threads; rank++) quark->workers[rank]->stopping = 1;
}

void QUARK_Free(struct quark* quark) { free(quark); }

void QUARK_Delete(struct quark* quark) {
    QUARK_Waitall(quark);
    for (int rank = 1; rank < quark->threads; rank++) pthread_join(quark->workers[rank]->thread, NULL);
    QUARK_Free(quark);
}

struct task* QUARK_Task_Init(struct quark* quark, body* function, struct flags* flags) {
    static unsigned long long count;
    struct task* task = calloc(1, sizeof *task);
    task->function = function;
    task->arguments = quark;
    task->uses = calloc(1, sizeof *task->uses);
    task->number = ++count;
    task->pinned = flags != NULL ? flags->pinned : -1;
    task->priority = flags != NULL ? flags->priority : 0;
    task->sequence = flags != NULL ? (struct sequence*)flags->rest[kSequenceWord] : NULL;
    task->threads = task->threads_left =
        flags != NULL && flags->rest[kThreadsWord] > 1 ? (int)flags->rest[kThreadsWord] : 1;
    return task;
}

void QUARK_Task_Pack_Arg(struct quark* quark, struct task* task, int bytes, void* address, int mode) {
    if (quark == NULL || (mode & kDirection) > kInout) return;
    struct link* link = malloc(sizeof *link);
    *link = (struct link){malloc(sizeof(struct use)), task->uses->next};
    const int regions = (mode & kRegions) != 0 ? mode & kRegions : kRegions;
    *link->use = (struct use){
        task, address, bytes, mode & kDirection, 0, (mode & kAccumulator) != 0, regions, (mode & kGather) != 0};
    task->uses->next = link;
}

unsigned long long QUARK_Insert_Task_Packed(struct quark* quark, struct task* task) {
    const unsigned long long number = task->number;
    if (task->sequence != NULL && task->sequence->status != 0) return destroy(task), -1ULL;
    pthread_mutex_lock(&quark->lock);
    task->status = 1;
    if (task->sequence != NULL) __atomic_add_fetch(&task->sequence->unfinished, 1, __ATOMIC_SEQ_CST);
    struct task** end = &quark->oldest;
    for (; *end != NULL; end = &(*end)->next) task->unmet += conflict(*end, task);
    *end = task;
    const int full = quark->unfinished++ >= quark->window_high;
    if (task->unmet == 0) enqueue(quark, task);
    pthread_mutex_unlock(&quark->lock);
    while (full && quark->unfinished >= quark->window_high) work(quark->workers[0]);
    return number;
}

unsigned long long QUARK_Insert_Task(struct quark* quark, body* function, struct flags* flags, ...) {
    struct task* task = QUARK_Task_Init(quark, function, flags);
    va_list rest;
    va_start(rest, flags);
    for (int bytes = 0; (bytes = va_arg(rest, int)) != 0;) {
        void* address = va_arg(rest, void*);
        QUARK_Task_Pack_Arg(quark, task, bytes, address, va_arg(rest, int));
    }
    va_end(rest);
    return QUARK_Insert_Task_Packed(quark, task);
}

unsigned long long QUARK_Execute_Task(struct quark* quark, body* function, struct flags* flags, ...) {
    function(quark);
    return flags != NULL;
}

#ifndef WITHOUT_EVENT_CODES
unsigned long long QUARK_Execute_Task_Packed(struct quark* quark, struct task* task) {
    QUARK_Barrier(quark);
    task->function(quark);
    return 0;
}
#endif

int QUARK_Cancel_Task(struct quark* quark, unsigned long long number) {
    pthread_mutex_lock(&quark->lock);
    for (struct task* task = quark->oldest; task != NULL; task = task->next) {
        if (task->number == number && task->unmet > 0) task->function = NULL;
    }
    pthread_mutex_unlock(&quark->lock);
    return 1;
}

struct sequence* QUARK_Sequence_Create(struct quark* quark) {
    return quark != NULL ? calloc(1, sizeof(struct sequence)) : NULL;
}

int QUARK_Sequence_Cancel(struct quark* quark, struct sequence* sequence) {
    sequence->status = -1;
    return quark == NULL;
}

int QUARK_Sequence_Wait(struct quark* quark, struct sequence* sequence) {
    while (__atomic_load_n(&sequence->unfinished, __ATOMIC_SEQ_CST) > 0) work(quark->workers[0]);
    return 0;
}

struct sequence* QUARK_Sequence_Destroy(struct quark* quark, struct sequence* sequence) {
    QUARK_Sequence_Wait(quark, sequence);
    free(sequence);
    return NULL;
}
