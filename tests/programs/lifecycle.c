/* Runs 100 tasks, then ends as its argument says. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static volatile int done;

static void run_tasks(int count) {
    for (int i = 0; i < count; i++) {
#pragma omp task
#pragma omp atomic
        done++;
    }
#pragma omp taskwait
}

static void on_signal(int number) { _exit(100 + number); }

int main(int argc, char** argv) {
    const char* ending = argc > 1 ? argv[1] : "";
#pragma omp parallel
#pragma omp single
    {
        run_tasks(100);
        if (strcmp(ending, "kill") == 0 || strcmp(ending, "crash") == 0) {
#pragma omp task
            (void)raise(ending[0] == 'k' ? SIGKILL : SIGSEGV);
        }
    }
    if (strcmp(ending, "exec") == 0) execl(argv[0], argv[0], (char*)NULL);
    if (strcmp(ending, "fork") == 0) {
        if (fork() == 0) {
            run_tasks(7);
            _exit(0);
        }
        wait(NULL);
    }
    if (strcmp(ending, "pause") == 0) {
        (void)signal(SIGTERM, on_signal);
        printf("%d\n", getpid());
        (void)fflush(stdout);
        /* It then keeps recording, more than a small pool holds. */
        if (getchar() == 'm') run_tasks(300000);
        puts("finished");
    }
    return strcmp(ending, "fail") == 0 ? 42 : 0;
}
