/* Prints live figures beside StarPU's own, of the same run: a line for each worker, then one for each task. */
#include <starpu.h>
#include <taskscope/live.h>

#include "check.h"
#include "work.h"

enum { kTasks = 60 };

static void nap(void** buffers, void* argument) {
    (void)buffers;
    (void)argument;
    CHECK(taskscope_task_current() != 0);
    sleep_for(5000);
}

static struct starpu_codelet codelet = {.cpu_funcs = {nap}, .name = "nap"};

int main(void) {
    CHECK(starpu_init(NULL) == 0);
    const int workers = (int)starpu_worker_get_count();
    while (taskscope_worker_ids(NULL, 0) < workers) sleep_for(100);
    starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    for (int id = 0; id < workers; id++) {
        starpu_profiling_worker_get_info(id, NULL);
        CHECK(taskscope_worker_read(id, NULL) == 0);
    }
    struct starpu_task* tasks[kTasks];
    taskscope_task ids[kTasks];
    for (int i = 0; i < kTasks; i++) {
        tasks[i] = starpu_task_create();
        tasks[i]->cl = &codelet;
        tasks[i]->destroy = 0;
        CHECK(starpu_task_submit(tasks[i]) == 0);
        ids[i] = taskscope_task_last_submitted();
    }
    starpu_task_wait_for_all();
    sleep_for(100000);
    for (int id = 0; id < workers; id++) {
        struct starpu_profiling_worker_info theirs;
        taskscope_worker_figures ours = {sizeof ours};
        CHECK(starpu_profiling_worker_get_info(id, &theirs) == 0 && taskscope_worker_read(id, &ours) == 0);
        printf("worker %d %lld %.0f %lld %.0f %lld %.0f %lld\n", theirs.executed_tasks, (long long)ours.tasks,
               starpu_timing_timespec_to_us(&theirs.total_time), (long long)ours.total_ns / 1000,
               starpu_timing_timespec_to_us(&theirs.executing_time), (long long)ours.executing_ns / 1000,
               starpu_timing_timespec_to_us(&theirs.sleeping_time), (long long)ours.sleeping_ns / 1000);
    }
    for (int i = 0; i < kTasks; i++) {
        struct starpu_profiling_task_info* theirs = tasks[i]->profiling_info;
        taskscope_task_figures ours = {sizeof ours};
        CHECK(taskscope_task_read(ids[i], &ours) == 0);
        printf("task %d %d %.0f %lld\n", theirs->workerid, ours.worker,
               starpu_timing_timespec_delay_us(&theirs->submit_time, &theirs->end_time),
               (long long)(ours.end_ns - ours.submit_ns) / 1000);
        starpu_task_destroy(tasks[i]);
    }
    starpu_shutdown();
    return 0;
}
