/* `sequences RUNTIME`: 22 tasks in a sequence each, from two workers' queues. Then a chain whose middle task is
 * cancelled, and a callback. */
#include <pthread.h>
#include <taskscope/runtime.h>

#include "work.h"

enum { kSequences = 22 };

static void become_worker(uint32_t id, const char* name) {
    const taskscope_worker_info worker = {
        .size = sizeof worker, .id = id, .dedicated = id != 0, .name = name, .kind = "cpu"};
    taskscope_worker_begin(&worker);
}

static void run(taskscope_task task) {
    taskscope_task_begin(task);
    sleep_for(2000);
    taskscope_task_end();
}

/* It runs the tasks of both queues, and is idle after each. */
static void* serve(void* tasks) {
    become_worker(1, "thief");
    for (int i = 0; i < kSequences; i++) {
        run(((taskscope_task*)tasks)[i]);
        sleep_for(500);
    }
    taskscope_worker_end();
    return NULL;
}

static taskscope_task submit(const char* kernel, uint64_t data, taskscope_access mode) {
    const taskscope_task task = taskscope_task_submit(taskscope_intern(kernel), TASKSCOPE_TASK_EXPLICIT);
    taskscope_task_access(data, mode);
    taskscope_data_size(data, 100 * data);
    return task;
}

static void call_back(void) {
    const taskscope_name name = taskscope_intern("report");
    taskscope_task_begin(taskscope_task_submit(name, TASKSCOPE_TASK_CALLBACK | TASKSCOPE_SUBMIT_UNDEFERRED));
    taskscope_region_begin(name);
    sleep_for(2000);
    taskscope_region_end();
    taskscope_task_end();
}

int main(int argc, char** argv) {
    if (argc < 2) return 2;
    const taskscope_runtime_info runtime = {.size = sizeof runtime, .name = argv[1]};
    taskscope_runtime_describe(&runtime);
    become_worker(0, "master");
    taskscope_task tasks[kSequences];
    for (int i = 0; i < kSequences; i++) {
        tasks[i] = submit("dgemm", 1, TASKSCOPE_ACCESS_READ);
        taskscope_task_set(TASKSCOPE_ATTRIBUTE_SEQUENCE, 40 * (int64_t)i);
        taskscope_task_queued(tasks[i], i < 5 ? 0 : 1);
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, tasks) != 0) return 1;
    taskscope_wait_begin(TASKSCOPE_WAIT_ALL);
    pthread_join(thread, NULL);
    taskscope_wait_end();

    const taskscope_task first = submit("fill", 2, TASKSCOPE_ACCESS_OVERWRITE);
    taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, 3);
    const taskscope_task dropped = submit("dropped", 2, TASKSCOPE_ACCESS_UPDATE);
    const taskscope_task last = submit("sum", 2, TASKSCOPE_ACCESS_UPDATE);
    taskscope_task_access(1, TASKSCOPE_ACCESS_REDUCE);
    run(first);
    taskscope_task_cancel(dropped);
    run(last);
    call_back();
    return 0;
}
