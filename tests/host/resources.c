/* Programs that have little room to spare, or that leave the usual ways of a process. */
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <taskscope/runtime.h>
#include <unistd.h>

static void run_task(void) {
    taskscope_task_begin(taskscope_task_submit(taskscope_intern("step"), 0));
    taskscope_task_end();
}

static uintptr_t deepest;

static void descend(int levels) {
    deepest = (uintptr_t)__builtin_frame_address(0);
    if (levels == 0) return;
#pragma omp task
    descend(levels - 1);
#pragma omp taskwait
}

static long stack_per_level(void) {
    enum { LEVELS = 1000 };
#pragma omp parallel num_threads(1)
    descend(LEVELS);
    return (long)((uintptr_t)__builtin_frame_address(0) - deepest) / LEVELS;
}

/* Thread-local storage comes out of a thread's stack. */
static void* measure_room(void* room) {
    pthread_attr_t attributes;
    void* lowest = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    *(long*)room = (char*)__builtin_frame_address(0) - (char*)lowest;
    run_task();
    return NULL;
}

static long room_on_smallest_stack(void) {
    long room = 0;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &attributes, measure_room, &room) == 0) pthread_join(thread, NULL);
    return room;
}

static long locked_kib(void) {
    run_task();
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) return -1;
    run_task();
    long kib = -1;
    char line[256];
    FILE* status = fopen("/proc/self/status", "r");
    while (status != NULL && fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, "VmLck:", 6) == 0) kib = strtol(line + 6, NULL, 10);
    }
    return kib;
}

/* The parent runs two tasks. Each child runs one, and all are alive at once. Returns how many ended well. */
static long with_children(int count, pid_t (*split)(void), int as_nobody) {
    int gate[2];
    if (pipe(gate) != 0) return -1;
    run_task();
    for (int i = 0; i < count; i++) {
        if (split() != 0) continue;
        close(gate[1]);
        if (as_nobody && geteuid() == 0 && setuid(65534) != 0) _exit(1);
        run_task();
        char byte = 0;
        _exit((int)read(gate[0], &byte, 1));
    }
    usleep(count * 3000);
    close(gate[1]);
    long well = 0;
    for (int status = 0; wait(&status) > 0;) well += status == 0;
    run_task();
    return well;
}

int main(int argc, char** argv) {
    const char* name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "nested") == 0) printf("%ld\n", stack_per_level());
    if (strcmp(name, "small_stack") == 0) printf("%ld\n", room_on_smallest_stack());
    if (strcmp(name, "mlockall") == 0) printf("%ld\n", locked_kib());
    if (strcmp(name, "crowd") == 0) printf("%ld\n", with_children(200, fork, 0));
    if (strcmp(name, "raw_fork") == 0) printf("%ld\n", with_children(3, _Fork, 0));
    if (strcmp(name, "nobody") == 0) printf("%ld\n", with_children(3, fork, 1));
    return 0;
}
