/* Stand-ins for real kernels. Sleeping ones let many workers run on a few cores. */
#ifndef EXAMPLES_WORK_H
#define EXAMPLES_WORK_H

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

static inline double microseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static inline void sleep_for(double microseconds) {
    static __thread int precise;
    if (!precise) precise = prctl(PR_SET_TIMERSLACK, 1) == 0;
    const long nanoseconds = (long)(microseconds * 1e3);
    struct timespec left = {nanoseconds / 1000000000, nanoseconds % 1000000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

/* Takes longer if the thread has to share its core. */
static inline void compute_for(double microseconds) {
    const double until = microseconds_on(CLOCK_THREAD_CPUTIME_ID) + microseconds;
    while (microseconds_on(CLOCK_THREAD_CPUTIME_ID) < until) {
    }
}

/* Each program in flaws/ has its flaw unless its argument is "mended". */
static inline int is_mended(int argc, char** argv) { return argc > 1 && strcmp(argv[1], "mended") == 0; }

#endif
