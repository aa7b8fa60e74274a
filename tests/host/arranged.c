/* One object of tests/e2e/arrangements.py. It may define some of three BLAS routines, which then return its ID, and it
 * calls all three in every way. With DRIVER it is the program, which loads and unloads others as its arguments say. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef ID
#define ID 1
#define DEFINES 7
#endif

typedef double routine(int n, const double* x, int x_step, const double* y, int y_step);

#ifdef WEAK
__attribute__((weak)) routine cblas_ddot, cblas_dnrm2, cblas_dasum;
#else
routine cblas_ddot, cblas_dnrm2, cblas_dasum;
#endif

#define BODY(name)                                                                                    \
    double name(int n, const double* x, int x_step, const double* y, int y_step) {                    \
        return n == 1 && x == y && x_step == 2 && y_step == 3 ? ID : -2; /* if an argument is lost */ \
    }
#ifdef INDIRECT
#define DEFINE(name)                                                                   \
    static BODY(own_##name) static routine* choose_##name(void) { return own_##name; } \
    routine name __attribute__((ifunc("choose_" #name)));
#else
#define DEFINE(name) __attribute__((noinline)) BODY(name)
#endif

#if DEFINES & 1
DEFINE(cblas_ddot)
#endif
#if DEFINES & 2
DEFINE(cblas_dnrm2)
#endif
#if DEFINES & 4
DEFINE(cblas_dasum)
#endif

#define ARGUMENTS 1, vector, 2, vector, 3
static const double vector[1];
static const char* const names[] = {"cblas_ddot", "cblas_dnrm2", "cblas_dasum"};

__attribute__((noinline)) static double in_tail_call(int which) {
#ifdef WEAK
    if (!(which == 0 ? cblas_ddot : which == 1 ? cblas_dnrm2 : cblas_dasum)) return -1;
#endif
    return which == 0 ? cblas_ddot(ARGUMENTS) : which == 1 ? cblas_dnrm2(ARGUMENTS) : cblas_dasum(ARGUMENTS);
}

static double through(void* address) { return address != NULL ? ((routine*)address)(ARGUMENTS) : -1; }

void report(const char* when, void* handle) {
    for (int which = 0; which < 3; which++) {
        const int own = DEFINES >> which & 1;
        printf("%s %d %s %g\n", when, ID, own ? "own" : "direct", in_tail_call(which));
#ifdef TABLE
        static routine* volatile table[] = {cblas_ddot, cblas_dnrm2, cblas_dasum};
        printf("%s %d %s %g\n", when, ID, own ? "own" : "table", through((void*)table[which]));
        /* A definer that binds to itself takes the address without the loader. */
        if (!own) printf("%s %d equal %d\n", when, ID, (void*)table[which] == dlsym(RTLD_DEFAULT, names[which]));
#endif
        printf("%s %d default %g\n", when, ID, through(dlsym(RTLD_DEFAULT, names[which])));
        printf("%s %d next %g\n", when, ID, through(dlsym(RTLD_NEXT, names[which])));
        if (handle != NULL) printf("%s %d handle %g\n", when, ID, through(dlsym(handle, names[which])));
    }
}

#ifdef EARLY
static void report_here(const char* when, void* handle) __attribute__((alias("report")));
__attribute__((constructor)) static void report_early(void) { report_here("early", NULL); }
#endif

#ifdef DRIVER
/* Takes triples: a slot, a library, and dlopen's flags. The library that was in the slot is closed first. */
int main(int argc, char** argv) {
    void* slots[4] = {0};
    for (int at = 1; at + 2 < argc; at += 3) {
        void** slot = &slots[strtol(argv[at], NULL, 10)];
        if (*slot != NULL) dlclose(*slot);
        *slot = dlopen(argv[at + 1], (int)strtol(argv[at + 2], NULL, 10));
        if (*slot == NULL) printf("late 0 refused -1\n");
        report("late", NULL);
        for (int i = 0; i < 4; i++) {
            if (slots[i] != NULL) ((void (*)(const char*, void*))dlsym(slots[i], "report"))("late", slots[i]);
        }
    }
    return 0;
}
#endif
