/* A program that treats the recorder badly: `host CASE [COUNT]`. Each case prints how many tasks it finished. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <taskscope/runtime.h>
#include <unistd.h>

#include "../library/check.h"
#include "work.h"

static long count = 100;
static atomic_long finished;
static const char* program;
static char** arguments;

static void run_tasks(long how_many) {
    const taskscope_name kernel = taskscope_intern("step");
    for (long i = 0; i < how_many; i++) {
        taskscope_task_begin(taskscope_task_submit(kernel, TASKSCOPE_TASK_EXPLICIT));
        taskscope_task_end();
        finished++;
    }
}

static void plain(void) { run_tasks(count); }

/* Keeps the number of finished tasks in the file "finished", where it outlives a kill. */
static void endless(void) {
    const int file = open("finished", O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, sizeof(long)) == 0);
    volatile long* shared = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    run_tasks(1);
    dprintf(1, "%d\n", getpid());
    for (;;) {
        run_tasks(1);
        *shared = finished;
        if (finished % 64 == 0) sleep_for(20);
    }
}

static void hides_its_arguments(void) {
    memset(arguments[2], '*', strlen(arguments[2]));
    run_tasks(count);
}

static void aborts(void) {
    run_tasks(count);
    abort();
}

static void leaves_at_once(void) {
    run_tasks(count);
    _exit(3);
}

/* Lets the test change the world before each half. */
static void in_halves(void) {
    for (int half = 0; half < 2; half++) {
        dprintf(1, "ready\n");
        CHECK(getchar() != EOF);
        run_tasks(count / 2);
        sleep_for(100000);
    }
}

static void close_all(int first) {
    for (int descriptor = first; descriptor < 1024; descriptor++) close(descriptor);
}

/* A descriptor that the recorder still held would now be this file. */
static void closes_descriptors(void) {
    close_all(3);
    run_tasks(count / 2);
    close_all(3);
    const int file = open("mine", O_RDWR | O_CREAT, 0600);
    run_tasks(count / 2);
    sleep_for(300000);
    CHECK(file == 3 && lseek(file, 0, SEEK_END) == 0);
}

static void has_no_descriptors(void) {
    const struct rlimit few = {8, 8};
    CHECK(setrlimit(RLIMIT_NOFILE, &few) == 0);
    while (dup(0) >= 0) {
    }
    run_tasks(count);
}

static void frees_descriptors_later(void) {
    has_no_descriptors();
    close_all(3);
    sleep_for(50000);
    run_tasks(count);
}

static void starts_others(void) {
    run_tasks(count);
    const pid_t borrowed = vfork();  // NOLINT(*-vfork)
    if (borrowed == 0) {
        execl(program, program, "plain", "10", (char*)NULL);
        _exit(1);
    }
    char command[4096];
    CHECK(snprintf(command, sizeof command, "'%s' plain 10", program) > 0 &&
          system(command) == 0);  // NOLINT(cert-env33-c)
    int status = 1;
    CHECK(waitpid(borrowed, &status, 0) == borrowed && status == 0);
    run_tasks(count);
}

static void* record_names(void* stop) {
    for (long i = 0; !*(atomic_int*)stop; i++) {
        char name[32];
        CHECK(snprintf(name, sizeof name, "name %ld", i % 2000) > 0);
        taskscope_region_begin(taskscope_intern(name));
        taskscope_region_end();
        if (i % 16 == 0) sleep_for(10);
    }
    return NULL;
}

/* Another thread is inside the recorder at many of these forks. */
static void forks_while_recording(void) {
    atomic_int stop = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, record_names, &stop);
    for (long i = 0; i < count; i++) {
        const pid_t child = fork();
        if (child == 0) {
            run_tasks(1);
            _exit(0);
        }
        CHECK(waitpid(child, NULL, 0) == child);
    }
    stop = 1;
    pthread_join(thread, NULL);
}

static void becomes_a_daemon(void) {
    run_tasks(count);
    CHECK(daemon(1, 0) == 0);
    sleep_for(500000);
    run_tasks(1000000);
    CHECK(creat("daemon-finished", 0600) >= 0);
}

static atomic_long handled;

static void on_timer(int number) {
    (void)number;
    taskscope_region_begin(1);
    taskscope_region_end();
    handled++;
}

static void records_in_handlers(void) {
    const struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
    CHECK(taskscope_intern("handler") == 1 && sigaction(SIGALRM, &action, NULL) == 0);
    struct itimerval timer = {{0, 50}, {0, 50}};
    setitimer(ITIMER_REAL, &timer, NULL);
    while (handled < count) run_tasks(100);
    CHECK(signal(SIGALRM, SIG_IGN) != SIG_ERR);
    printf("%ld ", (long)handled);
}

static int records_late;
static void run_one(void) { run_tasks(1); }
static void run_one_for_key(void* unused) { run_tasks(unused != NULL); }
static void* set_key(void* key) {
    run_tasks(1);
    pthread_setspecific(*(pthread_key_t*)key, key);
    return NULL;
}

__attribute__((destructor)) static void at_unload(void) { run_tasks(records_late); }

/* Three tasks come after main has counted, and one from a thread whose log has ended. */
static void records_at_exit(void) {
    CHECK(atexit(run_one) == 0);
    run_tasks(1);
    pthread_key_t key;
    pthread_t thread;
    pthread_key_create(&key, run_one_for_key);
    pthread_create(&thread, NULL, set_key, &key);
    pthread_join(thread, NULL);
    CHECK(atexit(run_one) == 0);
    records_late = 1;
}

static pthread_barrier_t all_alive;

static void* run_together(void* unused) {
    run_tasks(1);
    pthread_barrier_wait(&all_alive);
    run_tasks(1);
    return unused;
}

static void many_threads(void) {
    pthread_t* threads = calloc((size_t)count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)256 << 10);
    pthread_barrier_init(&all_alive, NULL, (unsigned)count);
    for (long i = 0; i < count; i++) CHECK(pthread_create(&threads[i], &small, run_together, NULL) == 0);
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
    free(threads);
}

static void* run_briefly(void* unused) {
    run_tasks(1);
    return unused;
}

static void threads_in_turn(void) {
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, run_briefly, NULL) == 0);
        pthread_join(thread, NULL);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld ", usage.ru_maxrss);
}

static void threads_when_told(void) {
    run_tasks(1);
    dprintf(1, "ready\n");
    CHECK(getchar() != EOF);
    threads_in_turn();
}

static void scribbles_on_the_pool(void) {
    run_tasks(count);
    FILE* maps = fopen("/proc/self/maps", "r");
    unsigned noise = (unsigned)count;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
        unsigned* pool = strstr(line, "memfd:taskscope") != NULL ? (unsigned*)strtoul(line, NULL, 16) : NULL;
        for (int i = 8192; pool != NULL && i < 4 * 8192; i++) pool[i] = noise = noise * 1664525 + 1013904223;
    }
    CHECK(fclose(maps) == 0);
    sleep_for(100000);
    run_tasks(count);
}

#define CASE(name) \
    { #name, name }

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {CASE(plain),
                 CASE(endless),
                 CASE(hides_its_arguments),
                 CASE(aborts),
                 CASE(leaves_at_once),
                 CASE(in_halves),
                 CASE(closes_descriptors),
                 CASE(has_no_descriptors),
                 CASE(frees_descriptors_later),
                 CASE(starts_others),
                 CASE(forks_while_recording),
                 CASE(becomes_a_daemon),
                 CASE(records_in_handlers),
                 CASE(records_at_exit),
                 CASE(many_threads),
                 CASE(threads_in_turn),
                 CASE(threads_when_told),
                 CASE(scribbles_on_the_pool)};
    program = argv[0];
    arguments = argv;
    if (argc > 2) count = strtol(argv[2], NULL, 10);
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].run();
        printf("%ld\n", (long)finished);
        return 0;
    }
    return 2;
}
