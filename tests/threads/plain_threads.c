/* Threads without a runtime. The argument names the case. Work is sleep, so that no case needs free cores. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void* (*Routine)(void*);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t semaphore;
static int flag;
static int pipe_ends[2];

static void work(int milliseconds) { usleep((useconds_t)milliseconds * 1000); }

static pthread_t start(Routine routine) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, &flag) != 0) abort();
    return thread;
}

static void* join(pthread_t thread) {
    void* result = NULL;
    pthread_join(thread, &result);
    return result;
}

static void* work_100(void* argument) {
    work(100);
    return argument;
}

/* Each of these five cases has a path of 300 ms that passes between threads. */
static void creation(void) {
    work(100);
    join(start(work_100));
    work(100);
}

static void* after_condition(void* argument) {
    pthread_mutex_lock(&mutex);
    while (!flag) pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    return work_100(argument);
}

static void conditions(void) {
    const pthread_t thread = start(after_condition);
    work(100);
    pthread_mutex_lock(&mutex);
    flag = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    join(thread);
    work(100);
}

static void* after_semaphore(void* argument) {
    sem_wait(&semaphore);
    return work_100(argument);
}

static void semaphores(void) {
    const pthread_t thread = start(after_semaphore);
    work(100);
    sem_post(&semaphore);
    join(thread);
    work(100);
}

static void* between_barriers(void* argument) {
    pthread_barrier_wait(&barrier);
    work(100);
    pthread_barrier_wait(&barrier);
    return argument;
}

static void barriers(void) {
    const pthread_t thread = start(between_barriers);
    work(100);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    work(100);
    join(thread);
}

static void one_after_another(void) {
    for (int i = 0; i < 3; i++) join(start(work_100));
}

static void* hold_mutex(void* argument) {
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex);
    work(200);
    pthread_mutex_unlock(&mutex);
    return argument;
}

static void* hold_rwlock(void* argument) {
    pthread_barrier_wait(&barrier);
    pthread_rwlock_wrlock(&rwlock);
    work(200);
    pthread_rwlock_unlock(&rwlock);
    return argument;
}

static void twice(Routine routine) {
    const pthread_t thread = start(routine);
    routine(NULL);
    join(thread);
}

static void mutexes(void) { twice(hold_mutex); }
static void rwlocks(void) { twice(hold_rwlock); }

static void* read_pipe(void* argument) { return read(pipe_ends[0], &flag, 1) == 1 ? argument : NULL; }

/* Both threads wait until the process ends. */
static void idlers(void) {
    start(after_semaphore);
    start(read_pipe);
    work(300);
}

static void* lock_and_die(void* argument) {
    pthread_mutex_lock(&mutex);
    sem_post(&semaphore);
    work(20);
    return argument;
}

static void odd_mutexes(void) {
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &kind);
    const pthread_t thread = start(lock_and_die);
    sem_wait(&semaphore);
    printf("%d ", pthread_mutex_lock(&mutex) == EOWNERDEAD);
    pthread_mutex_unlock(&mutex);
    printf("%d ", pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
    join(thread);
    const int types[] = {PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE};
    for (int i = 0; i < 2; i++) {
        pthread_mutex_t other;
        pthread_mutexattr_init(&kind);
        pthread_mutexattr_settype(&kind, types[i]);
        pthread_mutex_init(&other, &kind);
        errno = ERANGE;
        for (int call = 0; call < 5; call++)
            printf("%d ", call < 2 ? pthread_mutex_lock(&other) : pthread_mutex_unlock(&other));
        printf("%d ", errno);
    }
    pthread_rwlock_wrlock(&rwlock);
    printf("%d ", pthread_rwlock_rdlock(&rwlock));
}

static void unlock_mutex(void* argument) { printf("%d ", pthread_mutex_unlock(argument)); }

static void* wait_for_cancellation(void* argument) {
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock_mutex, &mutex);
    while (!flag) pthread_cond_wait(&condition, &mutex);
    pthread_cleanup_pop(0);
    return argument;
}

static void* leave(void* argument) { pthread_exit(argument); }

static void cancellation(void) {
    const Routine routines[] = {wait_for_cancellation, after_semaphore, read_pipe};
    for (int i = 0; i < 6; i++) {
        const pthread_t thread = start(routines[i % 3]);
        if (i < 3) work(10);
        pthread_cancel(thread);
        printf("%d ", join(thread) == PTHREAD_CANCELED);
    }
    printf("%d ", join(start(leave)) == &flag);
}

static void post(int signal_number) {
    (void)signal_number;
    sem_post(&semaphore);
}

static void* take_posts(void* argument) {
    for (int i = 0; i < 2000; i++) {
        while (sem_wait(&semaphore) != 0) {
            if (errno != EINTR) abort();
        }
    }
    return argument;
}

static void signals(void) {
    const struct sigaction action = {.sa_handler = post};
    sigaction(SIGRTMIN, &action, NULL);
    const pthread_t thread = start(take_posts);
    for (int i = 0; i < 2000; i++) {
        while (pthread_kill(thread, SIGRTMIN) == EAGAIN) work(1);
    }
    printf("%d ", join(thread) == &flag);
}

static void forks(void) {
    start(after_semaphore);
    for (int with_thread = 0; with_thread < 2; with_thread++) {
        if (fork() == 0) _exit(with_thread && join(start(work_100)) == &flag ? 7 : 3);
        int status = 0;
        wait(&status);
        printf("%d ", WEXITSTATUS(status));
    }
}

static void* meet(void* argument) {
    pthread_barrier_wait(&barrier);
    return argument;
}

static void crowd(void) {
    enum { kThreads = 200 };
    pthread_t threads[kThreads];
    pthread_attr_t smallest;
    pthread_attr_init(&smallest);
    pthread_attr_setstacksize(&smallest, (size_t)PTHREAD_STACK_MIN);
    pthread_barrier_init(&barrier, NULL, kThreads);
    for (int i = 0; i < kThreads; i++) {
        if (pthread_create(&threads[i], &smallest, meet, NULL) != 0) abort();
    }
    for (int i = 0; i < kThreads; i++) join(threads[i]);
}

static void late_runtime(void) {
    start(after_semaphore);
    join(start(work_100));
    void (*parallel)(Routine, void*, unsigned, unsigned) = NULL;
    *(void**)&parallel = dlsym(dlopen("libgomp.so.1", RTLD_NOW), "GOMP_parallel");
    parallel(work_100, NULL, 2, 0);
}

#define CASE(name) \
    { #name, name }

int main(int count, char** arguments) {
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {CASE(creation), CASE(conditions), CASE(semaphores), CASE(barriers),    CASE(one_after_another),
                 CASE(mutexes),  CASE(rwlocks),    CASE(idlers),     CASE(odd_mutexes), CASE(cancellation),
                 CASE(signals),  CASE(forks),      CASE(crowd),      CASE(late_runtime)};
    if (count != 2 || pipe(pipe_ends) != 0) return 2;
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) cases[i].run();
    }
    puts("done");
    return 0;
}
