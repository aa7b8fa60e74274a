/* One kind of lock per case. In most, 20 iterations each hold it for 10 ms and do nothing else. */
#include <omp.h>
#include <stdio.h>

#include "work.h"

enum { kIterations = 20 };

static long result;

static void hold(int i) {
    result += i;
    sleep_for(10000);
}

static void critical(void) {
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < kIterations; i++) {
#pragma omp critical
        hold(i);
    }
}

static void named(void) {
#pragma omp parallel for
    for (int i = 0; i < kIterations; i++) {
#pragma omp critical(output)
        hold(i);
    }
}

static void simple(void) {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel for
    for (int i = 0; i < kIterations; i++) {
        if (!omp_test_lock(&lock)) omp_set_lock(&lock);
        hold(i);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
}

static void nested(void) {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel for
    for (int i = 0; i < kIterations; i++) {
        omp_set_nest_lock(&lock);
        omp_set_nest_lock(&lock);
        hold(i);
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
    }
    omp_destroy_nest_lock(&lock);
}

static void ordered(void) {
#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < kIterations; i++) {
#pragma omp ordered
        hold(i);
    }
}

static void chain(void) {
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int i = 0; i < kIterations; i++) {
#pragma omp ordered depend(sink : i - 1)
        hold(i);
#pragma omp ordered depend(source)
    }
}

/* Rows overlap, so no lock bounds it. */
static void wavefront(void) {
#pragma omp parallel for ordered(2) schedule(static, 1)
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < kIterations; j++) {
#pragma omp ordered depend(sink : i - 1, j)
            sleep_for(2500);
#pragma omp ordered depend(source)
        }
    }
}

/* Each iteration has a lock of its own. */
static void apart(void) {
    omp_lock_t locks[kIterations];
#pragma omp parallel for
    for (int i = 0; i < kIterations; i++) {
        omp_init_lock(&locks[i]);
        omp_set_lock(&locks[i]);
        sleep_for(10000);
        omp_unset_lock(&locks[i]);
    }
}

static void frequent(void) {
#pragma omp parallel for
    for (int i = 0; i < 5000000; i++) {
#pragma omp critical
        result += i;
    }
}

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {{"critical", critical},   {"named", named},     {"simple", simple},
                 {"nested", nested},       {"ordered", ordered}, {"chain", chain},
                 {"wavefront", wavefront}, {"apart", apart},     {"frequent", frequent}};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof cases[0]; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) cases[i].run();
    }
    printf("%ld\n", result);
    return 0;
}
