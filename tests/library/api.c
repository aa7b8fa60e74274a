/* Drives the library as a runtime would, and checks its answers: `api CASE`. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <taskscope/live.h>
#include <taskscope/monitor.h>
#include <taskscope/payload.h>
#include <taskscope/runtime.h>
#include <unistd.h>

#include "check.h"
#include "work.h"

static taskscope_task submit(const char* kernel) {
    return taskscope_task_submit(taskscope_intern(kernel), TASKSCOPE_TASK_EXPLICIT);
}

static taskscope_task run(const char* kernel, double microseconds) {
    const taskscope_task task = submit(kernel);
    taskscope_task_begin(task);
    if (microseconds > 0) sleep_for(microseconds);
    taskscope_task_end();
    return task;
}

static void touch_pages(size_t count) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    volatile char* memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void*)memory, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++) memory[i * page] = 1;
    munmap((void*)memory, count * page);
}

static void become_worker(uint32_t id, const char* kind) {
    const taskscope_worker_info info = {sizeof info, id, 0, 1, kind, kind, 0};
    taskscope_worker_begin(&info);
}

static void task_figures(void) {
    taskscope_task_figures figures = {sizeof figures};
    become_worker(7, "cpu");
    const double before_ns = microseconds_on(CLOCK_MONOTONIC) * 1e3;
    const taskscope_task task = submit("timed");
    CHECK(task != 0 && task == taskscope_task_last_submitted() && taskscope_task_current() == 0);
    CHECK(taskscope_task_read(task, &figures) == 0 && figures.start_ns == -ENOSYS && figures.worker == -ENOSYS);
    taskscope_task_begin(task);
    CHECK(taskscope_task_current() == task);
    CHECK(taskscope_task_read(task, &figures) == 0 && figures.start_ns > 0 && figures.end_ns == -ENOSYS);
    sleep_for(2000);
    taskscope_task_end();
    CHECK(taskscope_task_read(task, &figures) == 0 && figures.worker == 7);
    CHECK(before_ns - 1e3 <= figures.submit_ns && figures.submit_ns <= figures.start_ns &&
          figures.start_ns + 2000000 <= figures.end_ns);

    CHECK(taskscope_profiling_set(5) == -EINVAL && taskscope_profiling_get() == TASKSCOPE_PROFILING_ON);
    CHECK(taskscope_profiling_set(TASKSCOPE_PROFILING_OFF) == TASKSCOPE_PROFILING_ON);
    CHECK(taskscope_profiling_set(TASKSCOPE_PROFILING_OFF) == TASKSCOPE_PROFILING_OFF);
    CHECK(taskscope_task_read(run("unseen", 0), &figures) == -ENOSYS && figures.submit_ns == -ENOSYS);
    CHECK(taskscope_task_read(0, &figures) == -ENOSYS && taskscope_task_read(task, NULL) == -EINVAL);

    taskscope_worker_figures worker = {sizeof worker};
    CHECK(taskscope_worker_read(8, &worker) == -ENOENT);
    CHECK(taskscope_worker_read(7, &worker) == 0 && worker.tasks == 1 && worker.executing_ns >= 2000000);
    CHECK(taskscope_profiling_set(TASKSCOPE_PROFILING_ON) == TASKSCOPE_PROFILING_OFF);
    run("timed", 0);
    CHECK(taskscope_worker_read(7, NULL) == 0);
    CHECK(taskscope_worker_read(7, &worker) == 0 && worker.tasks == 0 && worker.executing_ns == 0);
}

enum { kWorkers = 3, kTasksEach = 20000 };
static atomic_int workers_started;
static atomic_int workers_done;

static void write_nothing(void* payload, size_t bytes, void* data) { memset(payload, data != NULL, bytes); }

static void* work_hard(void* unused) {
    const taskscope_class_info info = {sizeof info, 24, "empty", NULL, 0, write_nothing};
    const taskscope_class task_class = taskscope_class_declare(&info);
    become_worker((uint32_t)workers_started++, "cpu");
    for (int i = 0; i < kTasksEach; i++) {
        taskscope_monitor_start(TASKSCOPE_MONITOR_SOLVER);
        taskscope_region_begin(taskscope_intern("step"));
        run("short", 0);
        taskscope_task_payload(task_class, NULL, 0);
        taskscope_region_end();
        taskscope_monitor_stop(TASKSCOPE_MONITOR_SOLVER);
        taskscope_state_begin(TASKSCOPE_STATE_SLEEPING);
        taskscope_state_end();
    }
    workers_done++;
    return unused;
}

/* Reads in mid-task, as fast as it can: no figure may be negative, and no task lost or counted twice. */
static void worker_figures(void) {
    pthread_t threads[kWorkers];
    CHECK(taskscope_monitor_open(TASKSCOPE_MONITOR_SOLVER, "") == 0);
    for (int i = 0; i < kWorkers; i++) pthread_create(&threads[i], NULL, work_hard, NULL);
    int64_t tasks = 0;
    taskscope_monitor_figures monitor = {sizeof monitor};
    for (int last_round = 0; !last_round;) {
        last_round = workers_done == kWorkers;
        for (int id = 0; id < kWorkers; id++) {
            taskscope_worker_figures worker = {sizeof worker};
            if (taskscope_worker_read(id, &worker) != 0) continue;
            CHECK(worker.executing_ns >= 0 && worker.sleeping_ns >= 0 &&
                  worker.executing_ns + worker.sleeping_ns <= worker.total_ns);
            tasks += worker.tasks;
        }
        CHECK(taskscope_monitor_read(TASKSCOPE_MONITOR_SOLVER, TASKSCOPE_ALL_THREADS, &monitor) == 0);
        sched_yield();
    }
    for (int i = 0; i < kWorkers; i++) pthread_join(threads[i], NULL);
    CHECK(tasks == (int64_t)kWorkers * kTasksEach && monitor.runs == tasks);
    CHECK(taskscope_monitor_read(TASKSCOPE_MONITOR_SOLVER, TASKSCOPE_ALL_THREADS, &monitor) == 0 &&
          monitor.runs == tasks);
    CHECK(taskscope_monitor_read(TASKSCOPE_MONITOR_SOLVER, TASKSCOPE_THIS_THREAD, &monitor) == 0 && monitor.runs == 0);
}

static void* flip_switch(void* unused) {
    while (workers_done < kWorkers) {
        taskscope_profiling_set(!taskscope_profiling_get());
        sleep_for(200);
    }
    return unused;
}

static void flicker(void) {
    pthread_t threads[kWorkers + 1];
    CHECK(taskscope_monitor_open(TASKSCOPE_MONITOR_SOLVER, "") == 0);
    for (int i = 0; i <= kWorkers; i++) pthread_create(&threads[i], NULL, i < kWorkers ? work_hard : flip_switch, NULL);
    for (int i = 0; i <= kWorkers; i++) pthread_join(threads[i], NULL);
}

struct note {
    int8_t small;
    uint16_t parity;
    float half;
    int64_t negative;
    char text[];
};

static int writes;

static void write_note(void* payload, size_t bytes, void* data) {
    struct note* note = payload;
    const int number = *(int*)data;
    CHECK((uintptr_t)payload % 8 == 0 && note->negative == 0);
    *note = (struct note){-3, (uint16_t)(number % 2), (float)number / 2, -number};
    memset(note->text, 'a' + number % 26, bytes - sizeof *note);
    writes++;
}

/* Sizes up to the limit, so that many do not fit in what is left of their chunk. */
static void payloads(void) {
    const taskscope_field fields[] = {TASKSCOPE_FIELD(struct note, small, SIGNED),
                                      TASKSCOPE_FIELD(struct note, parity, UNSIGNED),
                                      TASKSCOPE_FIELD(struct note, half, REAL),
                                      TASKSCOPE_FIELD(struct note, negative, SIGNED),
                                      {"text", TASKSCOPE_FIELD_TEXT, offsetof(struct note, text), 0}};
    taskscope_class_info info = {sizeof info, 8, "note", fields, 5, write_note};
    CHECK(taskscope_class_declare(&info) == -EINVAL);
    info.payload_bytes = sizeof(struct note);
    const taskscope_class notes = taskscope_class_declare(&info);
    const size_t room = TASKSCOPE_MAX_PAYLOAD_BYTES - sizeof(struct note);
    for (int number = 1; number <= 100; number++) {
        run("noted", 0);
        CHECK(taskscope_task_payload(notes, &number, number == 100 ? room : (size_t)number * 101) ==
              taskscope_recording());
    }
    int number = 7;
    run("refused", 0);
    CHECK(taskscope_task_payload(notes, &number, room + 1) == -E2BIG &&
          taskscope_task_payload(notes, &number, SIZE_MAX) == -E2BIG);
    CHECK(taskscope_task_payload(-EINVAL, &number, 0) == -EINVAL && writes == 100 * taskscope_recording());

    taskscope_mark_sequence(4);
    taskscope_task_begin(submit("outer"));
    taskscope_task_annotate(notes, &number, 2);
    run("inner", 0);
    taskscope_task_end();
    taskscope_mark_sequence(-1);
    run("unmarked", 0);
}

static void* fault_500(void* monitor) {
    touch_pages(1);
    taskscope_monitor_start(*(taskscope_monitor*)monitor);
    touch_pages(500);
    taskscope_monitor_stop(*(taskscope_monitor*)monitor);
    return NULL;
}

static void monitors(void) {
    taskscope_monitor pages = taskscope_monitor_named("pages");
    CHECK(pages == taskscope_monitor_named("pages") && taskscope_monitor_named("solver") == TASKSCOPE_MONITOR_SOLVER);
    CHECK(taskscope_monitor_named("") == -EINVAL && taskscope_monitor_start(99) == -EINVAL);
    CHECK(taskscope_monitor_state(pages) == TASKSCOPE_MONITOR_UNUSED && taskscope_monitor_close(pages) == -EBADF);
    CHECK(taskscope_monitor_open(pages, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q") == -E2BIG);
    CHECK(taskscope_monitor_open(pages,
                                 "NO_SUCH_EVENT, perf::PAGE-FAULTS,perf::TASK-CLOCK,perf::CPU-CLOCK,perf::MINOR-FAULTS,"
                                 "perf::MAJOR-FAULTS,perf::FAULTS,perf::CONTEXT-SWITCHES,PAPI_L1_DCM,L2_DCM") == 0);
    CHECK(taskscope_monitor_open(pages, NULL) == -EBUSY && taskscope_monitor_state(pages) == TASKSCOPE_MONITOR_OPENED);
    CHECK(taskscope_monitor_event(pages, "perf::PAGE-FAULTS") == 1 && taskscope_monitor_event(pages, "L1_DCM") == 8);
    CHECK(taskscope_monitor_event(pages, "FP_OPS") == -ENOENT && taskscope_monitor_event_name(pages, 10) == NULL);

    touch_pages(1);
    sleep_for(1);
    taskscope_monitor_start(TASKSCOPE_MONITOR_ALL);
    taskscope_monitor_start(pages);
    taskscope_monitor_start(pages);
    touch_pages(1000);
    CHECK(taskscope_monitor_stop(pages) == 0);
    sleep_for(3000);
    CHECK(taskscope_monitor_stop(pages) == 0);
    CHECK(taskscope_monitor_stop(pages) == -ENOENT);
    pthread_t thread;
    pthread_create(&thread, NULL, fault_500, &pages);
    pthread_join(thread, NULL);
    taskscope_monitor_stop(TASKSCOPE_MONITOR_ALL);

    CHECK(taskscope_monitor_close(pages) == 0 && taskscope_monitor_state(pages) == TASKSCOPE_MONITOR_CLOSED);
    CHECK(taskscope_monitor_start(pages) == -EBADF);
    taskscope_monitor_figures own = {sizeof own};
    taskscope_monitor_figures all = {sizeof all};
    taskscope_monitor_read(pages, TASKSCOPE_THIS_THREAD, &own);
    taskscope_monitor_read(pages, TASKSCOPE_ALL_THREADS, &all);
    CHECK(own.runs == 1 && all.runs == 2 && own.time_ns >= 3000000 && own.cycles > 0 && own.event_count == 10);
    CHECK(own.counts[0] == TASKSCOPE_UNAVAILABLE && own.counts[7] != 0);
    printf("%lld %lld\n", (long long)own.counts[1], (long long)all.counts[1]);
    CHECK(taskscope_monitor_open(pages, "") == 0 && taskscope_monitor_read(pages, TASKSCOPE_ALL_THREADS, &all) == 0 &&
          all.runs == 0);
}

static void faulting_tasks(void) {
    touch_pages(1);
    for (int i = 0; i < 4; i++) {
        taskscope_task_begin(submit("outer"));
        touch_pages(100);
        taskscope_task_begin(submit("inner"));
        touch_pages(1000);
        taskscope_task_end();
        touch_pages(100);
        taskscope_task_end();
    }
}

static void overlapping(void) {
    const taskscope_task tasks[] = {submit("first"), submit("second"), submit("third")};
    become_worker(0, "cuda");
    for (int i = 0; i < 3; i++) taskscope_task_launch(tasks[i]);
    for (int i = 0; i < 3; i++) {
        sleep_for(10000);
        taskscope_task_complete(tasks[(i + 1) % 3]);
    }
}

static void* run_some(void* unused) {
    for (int i = 0; i < 100; i++) run("late", 100);
    return unused;
}

/* What a thread of the library's own must survive. */
static void unruly(void) {
    run("early", 0);
    for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
    const pid_t child = fork();
    run(child == 0 ? "in child" : "in parent", 0);
    if (child == 0) return;
    CHECK(waitpid(child, NULL, 0) == child && chdir("/") == 0);
    pthread_t thread;
    pthread_create(&thread, NULL, run_some, NULL);
    printf("flushed at exit\n");
    pthread_exit(NULL);
}

int main(int argc, char** argv) {
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {{"task_figures", task_figures}, {"worker_figures", worker_figures},
                 {"flicker", flicker},           {"payloads", payloads},
                 {"monitors", monitors},         {"faulting_tasks", faulting_tasks},
                 {"overlapping", overlapping},   {"unruly", unruly}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].run();
        return 0;
    }
    return 2;
}
