/* Programs whose time is known from inside. Work is measured in the thread's own processor time, so that other load
 * on the machine does not change it. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#define KEPT_APART __attribute__((noinline))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void churn(double milliseconds, unsigned long factor) {
    const double until = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + 1000 * milliseconds;
    for (unsigned long value = 1; microseconds_on(CLOCK_THREAD_CPUTIME_ID) < until; sink = value) {
        for (int i = 0; i < 100000; i++) value = (value ^ value >> 7) * factor; /* the hot line */
    }
}

KEPT_APART void prepare(double milliseconds) { churn(milliseconds, 11); }
KEPT_APART void bulk(double milliseconds) { churn(milliseconds, 13); }
KEPT_APART void chain(double milliseconds) { churn(milliseconds, 19); }

KEPT_APART void* outer(void* depth) {
    if (depth != NULL) {
        outer((char*)depth - 1);
    } else {
        bulk(200);
    }
    sink = 0;
    return NULL;
}

KEPT_APART void touch(int pages) {
    volatile char* memory = mmap(NULL, pages * 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void*)memory, pages * 4096L, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; page++) memory[page * 4096] = 1;
}

static void computes(void) {
#pragma omp task
    bulk(20);
}

static void sleeps(void) {
#pragma omp task
    sleep_for(20000);
}

static void faults(void) {
#pragma omp task
    touch(1000);
}

static void calls_kernel(void) {
#pragma omp task
    {
        static char buffer[1 << 20];
        const int zeros = open("/dev/zero", O_RDONLY);
        for (const double until = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + 20000;
             microseconds_on(CLOCK_THREAD_CPUTIME_ID) < until && read(zeros, buffer, sizeof buffer) > 0;) {
        }
        close(zeros);
    }
}

static void kinds(void) {
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 10; i++) {
        computes();
        sleeps();
        faults();
        calls_kernel();
    }
}

/* `bulk` is the hottest, but it runs beside `chain`, whose thread ends last. */
static void path(void) {
    static volatile int bulk_is_done;
    prepare(100);
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 2; i++) {
        if (i == 1) {
            bulk(400);
            bulk_is_done = 1;
        } else {
            do sleep_for(50000);
            while (!bulk_is_done);
            chain(200);
        }
    }
}

static void threads(void) {
    pthread_t other;
    pthread_create(&other, NULL, outer, (void*)3);
    chain(100);
    pthread_join(other, NULL);
}

static void naps(int count) {
#pragma omp parallel num_threads(1)
    for (int i = 0; i < count; i++) sleep_for(20);
}

static void interpreted(void) { chain(100); }

/* Calls a function as Python 3.12 does when it is asked to name its frames. */
static void through_stub(void) {
#if defined(__x86_64__)
    static const unsigned char code[] = {0x48, 0x83, 0xec, 0x08, 0xff, 0xd7, 0x48, 0x83, 0xc4, 0x08, 0xc3};
#else
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
    char* stub = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(stub, code, sizeof code);
    __builtin___clear_cache(stub, stub + sizeof code);
    char name[64];
    if (getenv("PYTHONPERFSUPPORT") == NULL || snprintf(name, sizeof name, "/tmp/perf-%d.map", getpid()) < 0) return;
    const int list = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    dprintf(list, "%lx %zx py::Solver.step:/srv/solver.py\n", (unsigned long)stub, sizeof code);
    ((void (*)(void (*)(void)))stub)(interpreted);
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "kinds") == 0) kinds();
    if (strcmp(mode, "path") == 0) path();
    if (strcmp(mode, "threads") == 0) threads();
    if (strcmp(mode, "stub") == 0) through_stub();
    if (strcmp(mode, "naps") == 0) naps((int)strtol(argv[2], NULL, 10));
    if (strcmp(mode, "loop") == 0) {
#pragma omp parallel
        bulk(300);
    }
    if (strcmp(mode, "idle") == 0) {
#pragma omp parallel num_threads(2)
#pragma omp single
        sleep_for(300000);
    }
    if (strcmp(mode, "exec") == 0) {
#pragma omp parallel num_threads(1)
        chain(100);
        execl(argv[0], argv[0], "loop", (char*)NULL);
    }
    printf("%.0f\n", microseconds_on(CLOCK_PROCESS_CPUTIME_ID) * 1000);
    return 0;
}
