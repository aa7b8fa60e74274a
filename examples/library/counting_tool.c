/* A tool that counts every event, names the first task that ran, and reports on stderr when the program ends.
 *
 *     cc -shared -fPIC counting_tool.c -o libcounting_tool.so
 *     taskscope run --tool ./libcounting_tool.so -- ./app */
#include <stdatomic.h>
#include <stdio.h>
#include <taskscope/tool.h>

enum { kEventTypes = TASKSCOPE_EVENT_REGION_END + 1 };

static const char* const names[kEventTypes] = {
    "init",           "terminate",    "driver init",  "driver init start", "driver init end", "driver deinit",
    "task submit",    "task ready",   "cpu start",    "cpu end",           "device start",    "device end",
    "transfer start", "transfer end", "region start", "region end"};

static atomic_ullong counts[kEventTypes];
static atomic_ullong bytes_moved;
static taskscope_unregister unregister;

static void count(const taskscope_event* event, void* unused) {
    (void)unused;
    counts[event->type]++;
    if (event->type == TASKSCOPE_EVENT_TRANSFER_END) bytes_moved += event->bytes;
}

/* Of threads that get here at once, only one finds it still registered. */
static void name_first_task(const taskscope_event* event, void* unused) {
    if (unregister(TASKSCOPE_EVENT_CPU_START, name_first_task, unused) != 0) return;
    dprintf(2, "first task: %s, at %p, on %s worker %d\n", event->name, event->function, event->worker_kind,
            event->worker);
}

static void report(const taskscope_event* event, void* unused) {
    (void)event;
    (void)unused;
    for (int type = 0; type < kEventTypes; type++)
        dprintf(2, "%s: %llu\n", names[type], (unsigned long long)counts[type]);
    dprintf(2, "bytes moved: %llu\n", (unsigned long long)bytes_moved);
}

void taskscope_tool_main(taskscope_register register_callback, taskscope_unregister unregister_callback) {
    unregister = unregister_callback;
    for (int type = 0; type < kEventTypes; type++) register_callback((taskscope_event_type)type, count, NULL);
    register_callback(TASKSCOPE_EVENT_CPU_START, name_first_task, NULL);
    register_callback(TASKSCOPE_EVENT_TERMINATE, report, NULL);
}
