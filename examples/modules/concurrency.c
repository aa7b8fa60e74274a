/* An analysis module: how many tasks ran at once, and which began while no other was running.
 *
 *     cc -shared -fPIC -Iinclude examples/modules/concurrency.c -o concurrency.so
 *     taskscope summary --module ./concurrency.so
 *     taskscope view --module ./concurrency.so:mark */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <taskscope/module.h>

typedef struct {
    int marks;
    long running;
    long most;
    long began_alone;
    int64_t since_ns;
    int64_t busy_ns;   /* with some task running */
    int64_t single_ns; /* with exactly one */
    int64_t task_ns;
} concurrency;

static void* init(const taskscope_host* host, const char* argument) {
    concurrency* state = calloc(1, sizeof *state);
    if (state == NULL) {
        host->fail(host, "out of memory");
        return NULL;
    }
    state->marks = strcmp(argument, "mark") == 0;
    if (!state->marks && *argument != '\0') host->fail(host, "its only argument is 'mark'");
    return state;
}

static void handle_event(void* opaque, const taskscope_host* host, const taskscope_event* event) {
    concurrency* state = opaque;
    const int64_t elapsed_ns = event->time_ns - state->since_ns;
    state->since_ns = event->time_ns;
    state->task_ns += state->running * elapsed_ns;
    if (state->running > 0) state->busy_ns += elapsed_ns;
    if (state->running == 1) state->single_ns += elapsed_ns;
    if (elapsed_ns > 0 && state->running > state->most) state->most = state->running;

    if (event->kind == TASKSCOPE_EVENT_TASK_BEGIN && state->running == 0) {
        state->began_alone++;
        if (state->marks) {
            char name[256];
            (void)snprintf(name, sizeof name, "%.240s (alone)", event->name);
            host->name_state(host, name, "#d55e00");
        }
    }
    if (event->kind == TASKSCOPE_EVENT_TASK_BEGIN || event->kind == TASKSCOPE_EVENT_TASK_RESUME) state->running++;
    if (event->kind == TASKSCOPE_EVENT_TASK_END || event->kind == TASKSCOPE_EVENT_TASK_SUSPEND) state->running--;
}

static void print_statistics(void* opaque, const taskscope_host* host) {
    const concurrency* state = opaque;
    if (state->busy_ns == 0) {
        host->add_text(host, "No task ran.");
        return;
    }
    host->add_statistic(host, "most tasks at once", (double)state->most, NULL);
    host->add_statistic(host, "mean while any ran", (double)state->task_ns / (double)state->busy_ns, NULL);
    host->add_statistic(host, "time with any task", (double)state->busy_ns, "ns");
    host->add_statistic(host, "time with exactly one", (double)state->single_ns, "ns");
    host->add_statistic(host, "tasks that began alone", (double)state->began_alone, NULL);
}

const taskscope_module* taskscope_module_describe(void) {
    static const taskscope_module module = {
        .size = sizeof module,
        .name = "concurrency",
        .description = "How many tasks ran at once; with :mark, colours those that began alone",
        .init = init,
        .handle_event = handle_event,
        .print_statistics = print_statistics,
        .finish = free,
    };
    return &module;
}
