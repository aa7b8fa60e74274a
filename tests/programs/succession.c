/* Parallel regions that follow one another, and regions and iterations without any. */
#include <pthread.h>
#include <string.h>
#include <taskscope/taskscope.h>
#include <time.h>

static void work(long milliseconds) { nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL); }

static void team_of(int threads, long milliseconds) {
#pragma omp parallel num_threads(threads)
    work(milliseconds);
}

static void* one_team(void* unused) {
    team_of(2, 100);
    return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void descend(int levels) {
    taskscope_region_begin(taskscope_intern(levels > 0 ? "descend" : "leaf"));
    work(20);
    if (levels > 0) descend(levels - 1);
    taskscope_region_end();
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "team") == 0) one_team(NULL);
    if (strcmp(mode, "recursion") == 0) descend(3);
    for (int i = 0; i < 20 && strcmp(mode, "sizes") == 0; ++i) team_of(i % 2 == 0 ? 4 : 2, 2);
    for (int i = 0; i < 100 && strcmp(mode, "empty") == 0; ++i) {
#pragma omp parallel num_threads(2)
        for (volatile int step = 0; step < 1000; ++step) {
        }
    }
    for (int i = 0; i < 4 && strcmp(mode, "threads") == 0; ++i) {
        pthread_t thread;
        pthread_create(&thread, NULL, one_team, NULL);
        pthread_join(thread, NULL);
    }
    for (int i = 0; i < 3 && strcmp(mode, "iterations") == 0; ++i) {
        taskscope_mark_iteration(i);
        work(20);
    }
    return 0;
}
