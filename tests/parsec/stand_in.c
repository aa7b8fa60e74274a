/* The calls that PaRSEC makes to itself, in the order that it makes them, for machines without PaRSEC. It guards the
 * adapter against regressions; tests/e2e/parsec_cases.py checks the adapter against the real one. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifndef MAJOR
#define MAJOR 4
#endif

struct symbol {
    uint32_t flags;
    const char* name;
};

struct task_class {
    const char* name;
    uint16_t flags;
    uint8_t id, flow_count, parameter_count;
    uint32_t goal;
    const struct symbol* parameters[1];
};

struct task {
    void* object[2];
    struct task *next, *previous;
    const struct task_class* task_class;
    int k;
    int runs_left;
    char rest[256];
};

static const struct symbol k = {0, "k"};
static const struct task_class step = {"step", 0, 0, 1, 1, 0, {&k}};
static const struct task_class startup = {"Startup for step", 0, 1, 0, 0, 0, {NULL}};
static int stream;

int parsec_version(int* major, int* minor, int* release) {
    *major = MAJOR;
    *minor = *release = 0;
    return 0;
}

char* parsec_task_snprintf(char* text, size_t size, const struct task* task) {
    if (task->task_class == NULL) {
        (void)snprintf(text, size, "insert (1)(_, %d)", task->k);
    } else {
        (void)snprintf(text, size, "%s(%d)[%d]<%d>{1}", task->task_class->name, task->k, task->k, task->runs_left);
    }
    return text;
}

int __parsec_execute(void* on, struct task* task) { return task->runs_left-- > 0 ? -1 : 0; }

void* parsec_init() { return &stream; }
void* parsec_fini() { return &stream; }
void* __parsec_schedule() { return &stream; }
void* __parsec_complete_execution() { return &stream; }
void* parsec_release_dep_fct() { return &stream; }
void* parsec_dtd_set_params_of_task() { return &stream; }
void* parsec_dtd_schedule_task_if_ready() { return &stream; }

static void schedule(struct task* task, const struct task_class* task_class, int index) {
    *task = (struct task){{NULL}, task, task, task_class, index, index == 1};
    __parsec_schedule(&stream, task, 0);
}

static void run(struct task* task) {
    while (__parsec_execute(&stream, task) != 0) __parsec_schedule(&stream, task, 0);
}

/* step(k) precedes the next two, at one address; step(1) asks to run again. 4 tasks and 5 edges. */
static void ptg(void) {
    static struct task task;
    schedule(&task, &startup, 0);
    __parsec_complete_execution(&stream, &task);
    for (int index = 0; index < 4; index++) {
        schedule(&task, &step, index);
        run(&task);
        for (int next = index + 1; next < 4 && next <= index + 2; next++) {
            const struct task successor = {.task_class = &step, .k = next};
            parsec_release_dep_fct(&stream, &successor, &task, NULL, NULL, 0, 0, 0, NULL, NULL, NULL);
        }
        __parsec_complete_execution(&stream, &task);
    }
}

/* A writer, two readers and a writer: 4 tasks and 4 edges. */
static void dtd(void) {
    static struct task tasks[4];
    static char tile[64];
    for (int i = 0; i < 4; i++) {
        tasks[i].k = 10 * i;
        parsec_dtd_set_params_of_task(&tasks[i], tile, i % 3 == 0 ? 0x300000 : 0x100000, &i, tile, tile, 0);
        parsec_dtd_schedule_task_if_ready(0, &tasks[i], NULL, NULL);
    }
    for (int i = 0; i < 4; i++) run(&tasks[i]);
}

int main(int argc, char** argv) {
    void* context = parsec_init(1, &argc, &argv);
    strcmp(argv[1], "ptg") == 0 ? ptg() : dtd();
    parsec_fini(&context);
    puts("done");
    return 0;
}
