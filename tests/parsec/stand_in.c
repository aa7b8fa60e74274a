/* The calls that PaRSEC makes to itself, in the order that it makes them, for machines without PaRSEC. It guards the
 * adapter against regressions; tests/e2e/parsec_cases.py checks the adapter against the real one. */
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef MAJOR
#define MAJOR 4
#endif

struct symbol {
    uint32_t flags;
    const char* name;
};

typedef void* (*writer)(void* destination, const void* task, size_t bytes);

struct task_class {
    const char* name;
    uint16_t flags;
    uint8_t id, flow_count, parameter_count;
    uint32_t goal;
    const struct symbol* parameters[3];
    const void *priority, *unused[4], *key_functions, *make_key, *print;
    writer profile_info;
    const void* rest[2];
};

struct taskpool {
    void* list_item[4];
    int id;
    const int* keys;
    char rest[256];
};

struct task {
    void* object[2];
    struct task *next, *previous;
    struct taskpool* taskpool;
    const struct task_class* task_class;
    int k;
    int runs_left;
    double result;
    int (*body)(struct task* task);
    char rest[256];
};

struct dependency {
    const void* conditions[2];
    uint8_t class_id, index, output;
};

struct data {
    const void *copy, *local[7], *arena;
    MPI_Datatype datatype;
    uint64_t count;
    int64_t rest[4];
};

enum { AGAIN = -1, ASYNC = -4, INPUT = 0x100000, INOUT = 0x300000, STEPS = 6, TILE = 16 };

static int stream, rank;
static const struct symbol k = {0, "k"};
static struct task_class step = {"step", 0, 0, 1, 1, 0, {&k}};
static const struct task_class startup = {"Startup for step", 0, 1};
static const struct task_class inserted = {"insert (1)", 0, 2};
const struct task_class __parsec_generic_startup = {"Generic Startup", .priority = &k, .key_functions = &k,
                                                    .make_key = &k};
static struct taskpool pool = {.id = 1}, inner = {.id = 2};

int parsec_version(int* major, int* minor, int* release) {
    *major = MAJOR;
    *minor = *release = 0;
    return 0;
}

char* parsec_task_snprintf(char* text, size_t size, const struct task* task) {
    if (task->task_class == &inserted) {
        (void)snprintf(text, size, "insert (1)(_, %d)", task->k);
    } else {
        (void)snprintf(text, size, "%s(%d)[%d]<%d>{%d}", task->task_class->name, task->k, task->k, task->runs_left,
                       task->taskpool->id);
    }
    return text;
}

int __parsec_execute(void* on, struct task* task) {
    if (task->runs_left-- > 0) return AGAIN;
    task->result = task->k + 0.5;
    return task->body != NULL ? task->body(task) : 0;
}

int parsec_context_query(void* context, int question) { return rank; }
int parsec_taskpool_reserve_id(const struct taskpool* taskpool) { return taskpool->id; }

struct task* parsec_dtd_create_and_initialize_task(struct taskpool* taskpool) {
    static struct task tasks[2 * STEPS];
    static int count;
    tasks[count] = (struct task){.taskpool = taskpool, .task_class = &inserted, .k = 10 * count};
    return &tasks[count++];
}

void* parsec_init() { return &stream; }
void* parsec_fini() { return &stream; }
void* __parsec_schedule() { return &stream; }
void* __parsec_complete_execution() { return &stream; }
void* parsec_release_dep_fct() { return &stream; }
void* parsec_dtd_set_params_of_task() { return &stream; }
void* parsec_dtd_schedule_task_if_ready() { return &stream; }
void* dtd_release_dep_fct() { return &stream; }
void* parsec_context_add_taskpool() { return &stream; }
void* parsec_profiling_add_dictionary_keyword() { return &stream; }
void* parsec_task_profile_info() { return &stream; }
void* remote_dep_bind_thread() { return &stream; }

static void schedule(struct task* task, struct taskpool* taskpool, const struct task_class* task_class, int index) {
    *task = (struct task){{NULL}, task, task, taskpool, task_class, index, index == 1};
    __parsec_schedule(&stream, task, 0);
}

static void run(struct task* task) {
    while (__parsec_execute(&stream, task) == AGAIN) __parsec_schedule(&stream, task, 0);
}

static void release(void* (*function)(), const struct task* successor, const struct task* task, int from, int to) {
    const struct dependency dependency = {.output = 3};
    const struct data data = {.copy = task, .datatype = MPI_DOUBLE, .count = TILE};
    function(&stream, successor, task, &dependency, &data, from, to, 0, NULL, NULL, NULL);
}

/* step(k) precedes the next two, at one address; step(1) asks to run again. 4 tasks and 5 edges. */
static void ptg(void) {
    static struct task task;
    schedule(&task, &pool, &startup, 0);
    __parsec_complete_execution(&stream, &task);
    for (int index = 0; index < 4; index++) {
        schedule(&task, &pool, &step, index);
        run(&task);
        for (int next = index + 1; next < 4 && next <= index + 2; next++)
            release(parsec_release_dep_fct, &(struct task){.taskpool = &pool, .task_class = &step, .k = next}, &task, 0,
                    0);
        __parsec_complete_execution(&stream, &task);
    }
}

void parsec_insert_dtd_task(struct task* task, int owner) {
    if (owner == rank) parsec_dtd_schedule_task_if_ready(0, task, NULL, NULL);
}

static struct task* insert(int operation, int owner) {
    static char tile[64];
    struct task* task = parsec_dtd_create_and_initialize_task(&pool);
    parsec_dtd_set_params_of_task(task, tile, operation, &owner, tile, tile, 0);
    parsec_insert_dtd_task(task, owner);
    return task;
}

/* A writer, two readers and a writer: 4 tasks and 4 edges. */
static void dtd(void) {
    struct task* tasks[4];
    for (int i = 0; i < 4; i++) tasks[i] = insert(i % 3 == 0 ? INOUT : INPUT, 0);
    for (int i = 0; i < 4; i++) run(tasks[i]);
}

struct information {
    int32_t calls;
    double result;
    char text[8];
};

static void* write_information(void* destination, const void* task, size_t bytes) {
    static int32_t calls;
    return memcpy(destination, &(struct information){++calls, ((const struct task*)task)->result, "done"}, bytes);
}

/* Without a convertor, the class is in no dictionary. */
static void give_writer(const char* convertor) {
    static int keys[6];
    pool.keys = inner.keys = keys;
    step.profile_info = write_information;
    if (convertor != NULL)
        parsec_profiling_add_dictionary_keyword("own::step", "", sizeof(struct information), convertor, keys, keys + 1);
}

static int add_inner(struct task* task) {
    parsec_taskpool_reserve_id(&inner);
    parsec_context_add_taskpool(&stream, &inner);
    return ASYNC;
}

static int work(struct task* task) { return usleep(20000); }

/* step(0) adds a taskpool with step(7), and goes on until that is done. step(2) follows it. */
static void recursive(void) {
    static struct task parent, child, last;
    schedule(&parent, &pool, &step, 0);
    parent.body = add_inner;
    run(&parent);
    schedule(&child, &inner, &step, 7);
    child.body = work;
    run(&child);
    __parsec_complete_execution(&stream, &child);
    parent.result = 99;
    __parsec_complete_execution(&stream, &parent);
    release(parsec_release_dep_fct, &(struct task){.taskpool = &pool, .task_class = &step, .k = 2}, &parent, 0, 0);
    __parsec_schedule(&stream, NULL, 0);
    schedule(&last, &pool, &step, 2);
    last.body = work;
    run(&last);
}

/* A chain whose tasks are on two ranks in turn. */
static struct task* chain[STEPS];
static void* (*release_in_chain)();
static pthread_barrier_t turn;

void* remote_dep_dequeue_main(void* unused) {
    remote_dep_bind_thread(&stream);
    pthread_barrier_wait(&turn);
    for (int index = rank; index < STEPS; index += 2) {
        double tile[TILE] = {0};
        pthread_barrier_wait(&turn);
        if (index > 0) {
            MPI_Recv(tile, TILE, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            /* A consumer with two inputs from one message. */
            for (int i = 0; i < 2; ++i) release(release_in_chain, chain[index], chain[index - 1], 1 - rank, rank);
            __parsec_schedule(&stream, NULL, 0);
        }
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        if (index + 1 < STEPS) MPI_Send(tile, TILE, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    }
    return unused;
}

void parsec_context_wait(void (*meanwhile)(void)) { meanwhile(); }

static void run_chain(void) {
    for (int index = rank; index < STEPS; index += 2) {
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        struct task* task = chain[index];
        task->next = task->previous = task;
        task->body = work;
        __parsec_schedule(&stream, task, 0);
        run(task);
        for (int i = 0; i < 2 && index + 1 < STEPS; ++i)
            release(release_in_chain, chain[index + 1], task, rank, 1 - rank);
        __parsec_complete_execution(&stream, task);
        pthread_barrier_wait(&turn);
    }
}

static void two_ranks(int is_dtd) {
    static struct task steps[STEPS];
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, remote_dep_dequeue_main, NULL);
    pthread_barrier_wait(&turn);
    parsec_context_add_taskpool(&stream, &pool);
    release_in_chain = is_dtd ? dtd_release_dep_fct : parsec_release_dep_fct;
    for (int index = 0; index < STEPS; ++index) {
        steps[index] = (struct task){.taskpool = &pool, .task_class = &step, .k = index};
        chain[index] = is_dtd ? insert(INOUT, index % 2) : &steps[index];
    }
    parsec_context_wait(run_chain);
    pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
    const int is_dtd = strcmp(argv[1], "dtd") == 0;
    const char* variant = argc > 2 ? argv[2] : "";
    const int on_ranks = strcmp(variant, "ranks") == 0;
    if (on_ranks) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    void* context = parsec_init(1, &argc, &argv);
    parsec_taskpool_reserve_id(&pool);
    if (strcmp(variant, "writer") == 0) give_writer(argv[3]);
    if (on_ranks) {
        two_ranks(is_dtd);
    } else if (strcmp(argv[1], "recursive") == 0) {
        parsec_context_wait(recursive);
    } else {
        is_dtd ? dtd() : ptg();
    }
    parsec_fini(&context);
    if (on_ranks) MPI_Finalize();
    puts("done");
    return 0;
}
