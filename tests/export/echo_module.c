/* A module that adds a line to the summary for each event, or misbehaves as its argument says. */
#include <stdio.h>
#include <string.h>
#include <taskscope/module.h>

#ifndef MODULE_SIZE
#define MODULE_SIZE sizeof(taskscope_module)
#endif

static const char* mode;

static void* init(const taskscope_host* host, const char* argument) {
    mode = argument;
    if (strcmp(mode, "early") == 0) host->name_state(host, "x", NULL);
    host->add_statistic(host, "processes", host->processes, NULL);
    return NULL;
}

static void handle_event(void* state, const taskscope_host* host, const taskscope_event* event) {
    (void)state;
    const int begins = event->kind == TASKSCOPE_EVENT_TASK_BEGIN || event->kind == TASKSCOPE_EVENT_REGION_BEGIN;
    char line[512];
    if (*mode == '#' && begins) {
        (void)snprintf(line, sizeof line, "%s/%zu", event->name, event->predecessor_count);
        host->name_state(host, line, mode);
    }
    if (strcmp(mode, "echo") != 0) return;
    int length = snprintf(line, sizeof line, "%u|%lld|%lld|%llu|%llu|%.200s|", event->kind, (long long)event->time_ns,
                          (long long)event->duration_ns, (unsigned long long)event->task,
                          (unsigned long long)event->bytes, event->name);
    for (size_t i = 0; i < event->field_count && i < 8; i++)
        length +=
            snprintf(line + length, sizeof line - length, "%.16s:%u ", event->fields[i].name, event->fields[i].type);
    host->add_text(host, line);
}

static void print_statistics(void* state, const taskscope_host* host) {
    (void)state;
    host->add_statistic(host, "clear\033[2J", 2500, "bytes");
}

const taskscope_module* taskscope_module_describe(void) {
    static const taskscope_module module = {MODULE_SIZE,      "echo", "Repeats events", init, handle_event,
                                            print_statistics, NULL};
    return &module;
}
